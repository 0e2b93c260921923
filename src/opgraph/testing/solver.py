"""Changes a draft until it keeps all of its op's rules, or breaks just one.

Equations are solved. Other rules are met by a local search over the variables that they read, which never
gives up a rule that it has met.
"""

import math
from random import Random
from typing import NamedTuple

from opgraph.errors import RuleError
from opgraph.registry import expressions
from opgraph.registry.domains import parse_domain
from opgraph.registry.inference import infer
from opgraph.registry.schema import Rule
from opgraph.testing.draft import Draft
from opgraph.testing.moves import EVALUATION_ERRORS, random_move, solutions, variables_read
from opgraph.testing.variables import variables_of

_MOST_MOVES = 300
_MOVES_TO_ISOLATE = 40  # spent on mending the later rules, once the wanted one is the first to break
_DRIFT = 0.4  # the share of the moves that are kept though they gain nothing, since a rule may need several
_MOST_ELEMENTS = 20_000


class Obstacle(NamedTuple):
    progress: int  # how many conditions the draft met before this one
    source: str | None = None  # the expression that has the wrong truth, if there is one
    is_solvable: bool = False  # whether it is false and should be true
    is_tolerable: bool = False  # the wanted rule is broken first, and this is a later one


def solve(draft: Draft, random: Random, breaking: Rule | None = None) -> Draft | None:
    """Return a draft near this one that breaks no rule, or only `breaking`. Return None if the search finds none."""
    obstacle, patience = _obstacle(draft, breaking), _MOVES_TO_ISOLATE
    for _ in range(_MOST_MOVES):
        if obstacle is None or (obstacle.is_tolerable and not (patience := patience - 1)):
            return draft
        names = variables_read(draft.op, obstacle.source or "0") or tuple(variables_of(draft.op))
        solved = list(solutions(draft, obstacle.source)) if obstacle.source and obstacle.is_solvable else []
        move = random.choice(solved) if solved and random.random() < 0.7 else random_move(draft, names, random)
        moved, found = _followed_up(draft.changed(move), set(move), obstacle.progress, breaking)
        gain = math.inf if found is None else found.progress - obstacle.progress
        if gain > 0 or (gain == 0 and random.random() < _DRIFT):
            draft, obstacle = moved, found
    return draft if obstacle is None or obstacle.is_tolerable else None


def breaks_first(draft: Draft, rule: Rule) -> bool:
    """Whether the rule is the first that a draft breaks."""
    obstacle = _obstacle(draft, rule)
    return obstacle is None or obstacle.is_tolerable


def _followed_up(draft: Draft, moved: set[str], progress: int, breaking: Rule | None) -> tuple[Draft, Obstacle | None]:
    """Solve again the earlier equations that a move has upset, for other variables than those it moved."""
    while (found := _obstacle(draft, breaking)) and found.progress < progress and found.source and found.is_solvable:
        move = next((move for move in solutions(draft, found.source) if moved.isdisjoint(move)), None)
        if move is None:
            break
        draft, moved = draft.changed(move), moved | set(move)
    return draft, found


def _obstacle(draft: Draft, breaking: Rule | None) -> Obstacle | None:
    """Return the first thing that is wrong with a draft.

    A declaration that crashes on a draft is no obstacle: the checks must get to see that call.
    """
    op, is_broken = draft.op, False
    types = [type_ for _, _, type_ in draft.inputs()]
    if any(type_ and type_.shape and math.prod(type_.dims) > _MOST_ELEMENTS for type_ in types):
        return Obstacle(-1)
    for progress, rule in enumerate(op.rules):
        if rule.holds is None:
            continue
        try:
            holds = bool(expressions.evaluate(rule.holds, draft))
        except EVALUATION_ERRORS:
            if is_broken:
                continue
            return None if breaking is None else Obstacle(progress, rule.holds)
        if holds == (rule is breaking):
            return Obstacle(progress, rule.holds, is_solvable=not holds, is_tolerable=is_broken)
        is_broken = is_broken or not holds
    progress = len(op.rules)
    if source := _empty_domain(draft):
        return Obstacle(progress, source, is_tolerable=is_broken)
    if is_broken:
        return None
    try:
        results = infer(op, types, draft.attrs).types
    except RuleError as error:
        if breaking is not None:
            return None if error.rule == breaking.name else Obstacle(progress)
        is_named = any(rule.name == error.rule and rule.holds is None for rule in op.rules)
        return Obstacle(progress) if is_named else None
    except Exception:
        return None if breaking is None else Obstacle(progress)
    is_large = any(type_.is_concrete and math.prod(type_.dims) > _MOST_ELEMENTS for type_ in results)
    return Obstacle(progress + 1) if is_large or breaking is not None else None


def _empty_domain(draft: Draft) -> str | None:
    """Return the ends of a domain that has no value for an input which needs one."""
    for port, _, type_ in draft.inputs() if draft.op.domains else ():
        if port.tag in draft.op.domains and type_ is not None and 0 not in (type_.shape or ()):
            domain = parse_domain(draft.op.domains[port.tag])
            source = f"({domain.low}) < ({domain.high})"
            try:
                if not expressions.evaluate(source, draft):
                    return source
            except EVALUATION_ERRORS:
                continue
    return None
