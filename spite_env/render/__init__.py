"""Games as text, pictures and pages. Here is all of that which our other packages use."""

from spite_env.notation.cards import card_rank, show_card, wild_name
from spite_env.notation.lines import WIDTH, against, printable, seat_labels, shell_line, wrapped
from spite_env.notation.positions import SEAT_NAMES
from spite_env.notation.refusals import explain_illegal
from spite_env.notation.sentences import notation, order, pass_sentence, sentence
from spite_env.page.document import in_notebook, page, served_page
from spite_env.page.frames import move_on_page
from spite_env.render import narration
from spite_env.render.animation import animate
from spite_env.render.narration import Step
from spite_env.render.viewer import RENDER_FPS, Viewer
