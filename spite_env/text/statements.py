"""Cuts a reply into statements, and finds those that hold nothing but moves."""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from spite_env.notation.phrases import UnreadableMove, read_typed_move


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


SHORT_FORM = pattern(r"\b(?:\w{1,2}:)?[\w+♣♦♥♠]{1,20} ?-?> ?(?:[sd]\d+|opp)\b")
_ANSWER = r"(?:answer|moves?|actions?|turn|plays?|choice|decision|reply|response)"
_LINK = (
    "so|thus|therefore|ok|okay|sure|first|next|then|finally|now|and|after that|to start|to begin"
)
_LINKS = f"(?:(?:{_LINK}) ){{0,3}}"
_COMMA_AFTER_A_LINK = pattern(rf"\b({_LINK}),")

_AFTER_A_MOVE = r"(?:(?<=>[sd]\d)|(?<=>opp))"

_THOUGHTS = pattern(
    r"[<\[◁](/?)(?:think|thinking|thought|reasoning|analysis|scratchpad)[>\]▷]"
    r"|assistantfinal|<\|channel\|>final<\|message\|>"
)
_OTHER_LABELS = pattern(
    rf"<{_ANSWER}>([^<]*)|\\boxed{{((?:[^{{}}]|{{[^{{}}]*}})*)}}"
    rf'|"(?:final_)?{_ANSWER}"\s*:\s*("[^"]*"|\[[^\][]*\])'
)
_FENCE = pattern(r"(?:```|~~~)\w*")
_MARKUP = pattern(
    r"""\\text\w*|</\w+>|<\|\w+\|>|[*`"“”$\\{}[\]]|(?<!\w)[_']+|[_']{1,3}(?!\w)|^[\s>#]+"""
    "|[\u2700-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff](?<![❌❎✗✘🚫👎])"  # Emoji, but for a no.
)
_ITEM = pattern(r"(?:(?:step|move) ?(\d{1,2})[.):]|\(?(\d{1,2})[.)]|[-+•])(?: |$)")
_ITEM_IN_A_LINE = pattern(rf"(?:(?<=:)|{_AFTER_A_MOVE},?) \d{{1,2}}[.)](?= \S+>)")
_STOP = pattern(r"(?<=[.!?]) |[,;] (?=so |therefore|thus )|(?:[,;]|(?<=[:)])) (?=moves:)")

_WHICH = "my|the|your|final|best|chosen|selected|recommended|optimal|whole|full"
_LABEL = pattern(
    rf"{_LINKS}(?<!next )(?:here(?: is|'s| are) )?(?:(?:{_WHICH}) ){{0,3}}"
    rf"({_ANSWER}|(?:next|second|third) move)(?:\(s\))?(?: (?:for )?this turn)?"
    r"(?: (is|are|will be)\b:?| ?[:=]|$) ?"
)
_LEAD_IN = pattern(
    rf"{_LINKS}((?:i(?:'ll| will|'m going to| am going to)?|let's) )?{_LINKS}"
    r"(?:(?:choose|pick|go with|(?:end|finish)(?: my turn)? with)(?: to| the move)?:? )?"
)
_BRACKETS = pattern(r"\(([^()]*)\)")
_REMARK = pattern(
    rf"[#–—]| (?:-|//|because|since|which) |{_AFTER_A_MOVE}(?::| (?:builds|discards) )"
    r"| to (?=[a-z]{3,} )(?!(?:the|stack|pile|discard|their|opponent|player) )"
)
_BETWEEN = pattern(rf"[,;]| (?=and |then )|{_AFTER_A_MOVE} (?:-?> |→ )?(?=\S+>)")
_NO_MOVE = pattern(r"(?:and|then|done|end(?: (?:of|my|the))*(?: turn)?)?")
# What tells a move from a card or a pile that is only listed, as in "stack 0: 7H".
_IS_AN_ORDER = pattern(r">|→| (?:on|onto|to) |^(?:build|play|put|malice|discard(?! pile| ?\d:))\b")


class Statement(NamedTuple):
    """A sentence, or an item of a list, without its markup."""

    text: str
    moves: list[str]  # None of its words are left over, but for the remark. Prose has none.
    remark: str
    label: str  # Such as "moves", if it starts with one.
    is_declared: bool  # As "I'll play" and a code fence do.
    item: int | Literal["bullet"] | None
    follows_a_gap: bool

    @property
    def names_one_move(self) -> bool:
        """Whether its label does, so that more may follow."""
        return self.label.endswith(("move", "play", "action"))


def _without_thoughts(reply: str) -> str:
    """A chat template may have opened the first `<think>`, and the last may not have ended."""
    text, *rest = _THOUGHTS.split(reply)
    is_open = False
    for slash, following in zip(rest[::2], rest[1::2], strict=True):
        if slash != "":
            text = f"{text}\n{following}" if is_open else following
        is_open = slash == ""
    return text


def statements_in(reply: str, seat: int, numbered: bool) -> Iterator[Statement]:
    text = unicodedata.normalize("NFKC", html.unescape(_without_thoughts(reply)))
    text = text.replace("\u2019", "'")
    text = _OTHER_LABELS.sub(lambda found: f"\nMoves: {_in_one_line(found)}\n", text)
    is_alone, is_fenced, follows_a_gap = len(text.split()) <= 4, False, False
    for written in map(str.strip, text.splitlines()):
        is_fence = bool(_FENCE.fullmatch(written))
        is_fenced ^= is_fence
        line = " ".join(_MARKUP.sub("", re.sub(r"^\* ", "- ", written)).split())
        if is_fence or not any(map(str.isalnum, line)):
            follows_a_gap = True
            continue
        item: int | Literal["bullet"] | None = None
        if mark := _ITEM.match(line):
            item, line = int(mark[1] or mark[2] or 0) or "bullet", line[mark.end() :]
        line = _ITEM_IN_A_LINE.sub(",", _COMMA_AFTER_A_LINK.sub(r"\1", line))
        for sentence in _STOP.split(line):
            label, moves, remark = _read(sentence.rstrip(".!"), seat, numbered, is_alone)
            is_declared = is_fenced or bool(_lead_in(sentence)[1])
            yield Statement(sentence, moves, remark, label, is_declared, item, follows_a_gap)
            item, follows_a_gap = None, False


def _in_one_line(found: re.Match[str]) -> str:
    lines = (line.strip() for line in found[found.lastindex or 0].splitlines())
    items = (line[mark.end() :] if (mark := _ITEM.match(line)) else line for line in lines)
    return ", ".join(filter(None, items))


def _lead_in(text: str) -> re.Match[str]:
    found = _LEAD_IN.match(text)
    assert found  # All of it is optional.
    return found


def _read(sentence: str, seat: int, numbered: bool, is_alone: bool) -> tuple[str, list[str], str]:
    """Its label, its moves and its remark. After a label, what is no move is kept as a bad one."""
    label = _LABEL.match(sentence)
    rest = sentence[label.end() :] if label else sentence
    while label and (inner := _LABEL.match(rest)):  # As in "Final answer: Moves: ...".
        rest = rest[inner.end() :]
    body, *remarks = _REMARK.split(_BRACKETS.sub("", rest), maxsplit=1)
    parts = (part.strip() for part in _BETWEEN.split(body))
    moves = [part[_lead_in(part).end() :] for part in parts if not _NO_MOVE.fullmatch(part)]
    readable = [_is_a_move(each, seat, numbered, is_alone or bool(label)) for each in moves]
    is_labelled = label and (not label[2] or not moves or readable[0])  # Not "The move is good".
    if not (is_labelled or all(readable)):
        return "", [], ""
    remark = " ".join([*_BRACKETS.findall(rest), *remarks]).strip()
    return label[1].lower() if label else "", moves, remark


def _is_a_move(text: str, seat: int, numbered: bool, may_be_terse: bool) -> bool:
    if SHORT_FORM.fullmatch(text):
        return True
    is_anothers = re.match(rf"player_(?!{seat} )", text, re.IGNORECASE)
    if is_anothers or not (may_be_terse or _IS_AN_ORDER.search(text)):
        return False
    try:
        read_typed_move(text, numbered)
    except UnreadableMove:
        return False
    return True
