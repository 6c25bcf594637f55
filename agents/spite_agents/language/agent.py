"""A language model as a player: it is asked, corrected if need be, and its moves are played."""

import functools
import inspect
import itertools
from collections import OrderedDict
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self

from spite_agents.language.cache import ReplyCache, digest
from spite_agents.language.completion import (
    Complete,
    Completion,
    Messages,
    as_completion,
    messages_for,
)
from spite_env import Episode, Game, InputError, Reply, text
from spite_env.inputs import PathLike, as_path, brief, check_integer
from spite_env.play import (
    ILLEGAL,
    NO_STATE,
    TURN_GOES_ON,
    Fault,
    Forfeit,
    GameArray,
    PlayError,
    Task,
    WaitingAgent,
    describe_error,
    game_to_decide_on,
    interleave,
    live_copy,
    takes,
    try_in_turn,
    with_notes,
)

MAX_ATTEMPTS, MAX_CONCURRENCY = 100, 512
QUOTED = 1000  # Characters of a refused reply. All of it may have filled the model's context.
KEPT_LINES = 4096


class ServerError(PlayError):
    """A model's server has failed, which is no fault of any game."""


class LanguageModel(WaitingAgent):
    """A language model as an agent, which serves wherever one does.

    For each decision `complete` gets two messages: `text.rules` from the system, and `text.prompt`
    from the user. The moves that `text.parse` finds in its reply are played, and it is asked again
    where a card has come up. If a reply is unreadable, illegal or cut off, none of it is played:
    the model is told why, and at its last attempt it forfeits the game. An episode keeps all the
    `replies`.

    Games go on side by side, each as fast as its replies come. Against an agent written in Python
    they go turn by turn, and one at a time if that agent may keep a plan in itself.

    Args:
        complete: From a list of `{"role": ..., "content": ...}` to the reply's text, or to a
            `Completion`. Its `name`, or else its `__name__`, is the agent's. If it raises, the
            games stop with an error, and none is lost for it.
        attempts: How many replies the model may give to one decision.
        concurrency: How many calls may be under way at once, in a thread each. With 1, `complete`
            is called in your own thread.
        cache: A folder in which each reply is kept as it comes, and from which the same messages
            are answered ever after. The replies belong to the fingerprint that `complete` has as
            an evaluation or an environment begins. That cannot follow a model behind a server, so
            give each such model a folder of its own.

    Raises:
        InputError: For a bad value. `act` raises it where the model would forfeit.

    Examples:
        >>> from spite_agents import LanguageModel, evaluate
        >>> def first_listed(messages):
        ...     legal = messages[1]["content"].rpartition("Legal moves: ")[2]
        ...     return f"Moves: {legal.split(', ')[0]}"
        >>> evaluate(LanguageModel(first_listed), games=2).forfeits
        0
    """

    plays_lines = needs_history = True
    default_games = 40

    def __init__(
        self,
        complete: Complete,
        *,
        attempts: int = 2,
        concurrency: int = 8,
        cache: PathLike | None = None,
    ) -> None:
        if inspect.iscoroutinefunction(complete):
            raise InputError("complete must not be async: it is called in threads")
        if isinstance(complete, type) or not callable(complete) or not takes(complete, 1):
            raise InputError(f"complete must be a function of the messages, not {brief(complete)}")
        name = getattr(complete, "name", None) or getattr(complete, "__name__", None)
        self.name = with_notes(name if isinstance(name, str) else type(complete).__name__)
        self.complete = complete
        self.attempts = check_integer("attempts", attempts, 1, MAX_ATTEMPTS)
        self.concurrency = check_integer("concurrency", concurrency, 1, MAX_CONCURRENCY)
        folder = None if cache is None else as_path(cache).absolute()
        if folder and folder.is_file():
            raise InputError(f"the cache must be a folder, and {cache} is a file")
        self.cache = None if folder is None else ReplyCache(folder, complete, self.name)
        self._lines: OrderedDict[str, list[int]] = OrderedDict()  # For `act`: the rest, by prompt.
        self._recalled: dict[str, Completion] = {}

    def act(self, game: Game, state: Any = NO_STATE) -> Any:
        self.check_state(state is not NO_STATE)
        lone = live_copy(game)
        line = self._lines.pop(text.prompt(game), [])

        def decide() -> Task:
            line.extend((yield from self._decision(lone, 0)))

        if not line:
            with self._running():
                interleave([decide()], 1)
        if not line:
            raise Forfeit(f"{self.name} forfeits: {lone.replies[0][-1].problem}")
        if len(line) > 1:
            (after := game.copy()).step(line[0])
            self._lines[text.prompt(after)] = line[1:]
            if len(self._lines) > KEPT_LINES:
                self._lines.popitem(last=False)
        return line[0]

    def seed(self, seed: int) -> None:
        """Its replies are `complete`'s to make repeatable."""

    def identity(self) -> object:
        declared = getattr(self.complete, "fingerprint", None)
        return declared if isinstance(declared, str) else self.complete, self.attempts, text.VERSION

    def with_own_generator(self) -> Self:
        """Its weights may have changed, so the twin opens the cache anew."""
        return self if self.cache is None else self.with_cache(self.cache.folder)

    def with_cache(self, folder: Path) -> Self:
        return self.replace(cache=ReplyCache(folder, self.complete, self.name))

    def recalling(self, games: Iterable[tuple[Episode, int]]) -> Self:
        """A twin that answers as was answered in these games, each with its agent's seat."""
        recalled = {}
        for episode, seat in games:
            for step, replies in itertools.groupby(episode.replies, lambda reply: reply.step):
                messages = messages_for(episode.game(step))
                for reply in replies:
                    key = _key((reply.seat - seat) % episode.rules.players, messages)
                    counts = reply.prompt_tokens, reply.reply_tokens
                    recalled[key] = Completion(reply.text, *counts, reply.fault == "cut_off")
                    messages = _corrected(messages, reply)
        return self.replace(_recalled=recalled)

    def turn(self, games: GameArray, row: int) -> Task:
        outcome = TURN_GOES_ON
        while outcome == TURN_GOES_ON:
            if not (line := (yield from self._decision(games, row))):
                games.records["forfeiter"][row] = games.records["game"]["to_move"][row]
                return
            while line and outcome == TURN_GOES_ON:
                outcome = try_in_turn(games.records, games.log, row, line.pop(0))
            assert outcome != ILLEGAL  # Until a card comes up, a fair game plays as the true one.

    def _decision(self, games: GameArray, row: int) -> Generator[Callable, Future, list[int]]:
        """The actions of its first good reply, or none."""
        game, step = game_to_decide_on(games, row, False), int(games.records["length"][row])
        messages = messages_for(game)
        place = (game.to_move - int(games.records["seat"][row])) % games.rules.players
        if self.cache is not None:
            self.cache.open()
        for attempt in range(1, self.attempts + 1):
            answer = yield functools.partial(self._complete, _key(place, messages), messages)
            try:
                completion = answer.result()
            except ServerError:
                raise
            except Exception as error:
                raise self._failure(games, row, describe_error(error)) from error
            line, fault, problem = _read(game, completion)
            reply = Reply(
                step=step,
                seat=game.to_move,
                text=completion.text,
                fault=fault,
                problem=problem,
                forfeits=not line and attempt == self.attempts,
                prompt_tokens=completion.prompt_tokens,
                reply_tokens=completion.reply_tokens,
            )
            games.replies.setdefault(row, []).append(reply)
            if line:
                break
            messages = _corrected(messages, reply)
        return line

    def _complete(self, key: str, messages: Messages) -> Completion:
        if key in self._recalled:
            return self._recalled[key]
        messages = [dict(each) for each in messages]  # The function may change them.
        if self.cache is None:
            return as_completion(self.complete(messages))
        return self.cache.complete(key, messages)


def _read(game: Game, completion: Completion) -> tuple[list[int], Fault | None, str | None]:
    if completion.is_cut_off:
        return [], "cut_off", "it was too long, and was cut off before its end"
    try:
        return text.parse(game, completion.text), None, None
    except text.UnreadableReply as error:
        return [], "unreadable", str(error)
    except InputError as error:
        return [], "illegal", str(error)


def _key(place: int, messages: Messages) -> str:
    """With its place after the agent: a model that meets itself has each prompt on both sides."""
    return digest([place, messages])


def _corrected(messages: Messages, reply: Reply) -> Messages:
    prompt = messages[1]["content"]
    question = f'End with "Moves:" and just one of these.\n{prompt.splitlines()[-1]}'
    return [
        *messages,
        {"role": "assistant", "content": reply.text[-QUOTED:].strip() or "(nothing)"},
        {"role": "user", "content": f"None of your reply was played: {reply.problem}. {question}"},
    ]
