"""Games in progress, and the agents that play them. Here is what our other packages use."""

from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.engine.state import MAX_PLAYERS, PILES
from spite_env.errors import PlayError
from spite_env.notation.actions import check_actions
from spite_env.notation.positions import (
    position_content,
    save_position,
    start_position,
    with_unseen_dealt,
)
from spite_env.notation.records import game_type
from spite_env.notation.transcripts import Fault
from spite_env.play.adapters import (
    METHODS,
    Adapter,
    Opponent,
    adapt,
    encoding_of,
    is_sb3_model,
    takes,
    uncompiled,
)
from spite_env.play.agent import (
    NO_STATE,
    Agent,
    Explanation,
    Origin,
    SavedModel,
    live_copy,
)
from spite_env.play.array import DEFAULT_MAX_ACTIONS, GameArray
from spite_env.play.array_kernels import (
    ILLEGAL,
    TURN_GOES_ON,
    advance,
    cards_shed,
    is_live,
    is_terminated,
    is_truncated,
    mark_paid,
    outcome,
    reward_due,
    try_actions,
    try_in_turn,
)
from spite_env.play.batch import live_states
from spite_env.play.compiled import BOTS, CompiledAgent, Greedy
from spite_env.play.encoder_kernels import state_rows
from spite_env.play.encoders import (
    Encoded,
    Encoder,
    any_table_for,
    check_observations,
    encoding_with_spaces,
    find_encoding,
    flat_size,
    mask_space,
    state_space,
)
from spite_env.play.encoding import Encoding, EncodingLike, FeatureSet
from spite_env.play.fair import game_to_decide_on
from spite_env.play.game import (
    beginning_of,
    check_writers,
    copy_of_row,
    ending,
    episode_content,
    episode_frames,
    episode_of,
    excerpt,
    first_twins,
    game_from_row,
    move_of,
    passed_over,
    replies_for,
    shows_new_card,
    winner_of,
)
from spite_env.play.guard import exclusive
from spite_env.play.lineup import (
    Lineup,
    as_one_opponent,
    is_lineup,
    joined_names,
    members_of,
    names_by_seat,
)
from spite_env.play.loop import play_out
from spite_env.play.names import (
    NOT_BUILT_IN,
    SEES_HIDDEN_CARDS,
    looks_built_in,
    split_notes,
    with_notes,
    without_notes,
)
from spite_env.play.proposals import FORFEIT, Proposals, fork
from spite_env.play.python_agents import (
    SEED_RANGE,
    AgentError,
    BatchAgent,
    PythonAgent,
    describe_error,
)
from spite_env.play.remembering import codes_in
from spite_env.play.rows import select_rows
from spite_env.play.seeds import derive_seed, derive_seeds, resolve_seed
from spite_env.play.single_agent import (
    EnvOptions,
    Opponents,
    SingleAgentGames,
    TimeStep,
    loss_reward,
    refuse_setting,
)
from spite_env.play.turns import MAX_LINE, turn_loop
from spite_env.play.typed_moves import parse_move
from spite_env.play.waiting import Forfeit, Task, WaitingAgent, interleave
from spite_env.sb3_callers import refuse_lossy_normaliser, rules_of
from spite_env.switches import (
    PRESETS,
    RulesLike,
    gives_every_switch,
    is_wide_table,
    read_switches,
    shortest_form,
    split_rules,
)
