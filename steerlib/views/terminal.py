"""Render results as terminal text. Color only repeats what the plain text says."""

from functools import singledispatch

from wcwidth import wcswidth

from steerlib.attribution.explanation import Explanation
from steerlib.editing.result import Steering
from steerlib.text.span_edits import iterate_segments
from steerlib.views import formatting
from steerlib.views.formatting import escape_control_characters, truncate_text

MAX_ROWS = 30  # a longer text lists only its strongest words
BAR_WIDTH = 12

# 256-color background codes, from weak to strong.
_BLUES, _ORANGES, _PURPLES = (195, 153, 75), (230, 223, 214), (225, 219, 177)
# ANSI SGR parameters.
_DELETED, _INSERTED, _BOLD, _UNDERLINED = "9;38;5;166", "1;4;38;5;32", "1", "4"


@singledispatch
def render(result: object, use_color: bool = False) -> str:
    """Return a result as text, with ANSI styles if `use_color`."""
    raise TypeError(f"{type(result).__name__} has no terminal view")


@render.register
def _render_explanation(explanation: Explanation, use_color: bool = False) -> str:
    strengths = formatting.normalize_attributions(explanation).tolist()
    styles = [
        _get_background_style(strength, explanation.signed) if is_known else _UNDERLINED
        for strength, is_known in zip(strengths, explanation.known, strict=True)
    ]
    text = "".join(
        _apply_style(segment, "" if index is None else styles[index], use_color)
        for segment, index in formatting.iterate_word_segments(explanation)
    )
    prediction = _apply_style(formatting.format_prediction(explanation), _BOLD, use_color)
    heading = "\n".join(filter(None, [prediction, explanation.note]))
    table = "" if explanation.label is None else _render_scores(explanation, strengths, use_color)
    return "\n\n".join(filter(str.strip, [text, heading, table]))


@render.register
def _render_steering(result: Steering, use_color: bool = False) -> str:
    text = "".join(
        escape_control_characters(segment)
        if isinstance(segment, str)
        else _apply_style(segment.new, _INSERTED, use_color)
        for segment in iterate_segments(result.original, result.changes)
    )
    old_texts = [truncate_text(edit.old) or "∅" for edit in result.edits]
    new_texts = [truncate_text(edit.new) or "∅" for edit in result.edits]
    old_width, new_width = (
        max(map(wcswidth, texts), default=0) for texts in (old_texts, new_texts)
    )
    lines = [_apply_style(formatting.format_progress(result), _BOLD, use_color)]
    for number, (old, new) in enumerate(zip(old_texts, new_texts, strict=True), 1):
        lines.append(
            f"{number:>4}. {get_padding(old, old_width)}{_apply_style(old, _DELETED, use_color)} → "
            f"{_apply_style(new, _INSERTED, use_color)}{get_padding(new, new_width)} "
            f"{formatting.format_probability(result.path[number]):>7}"
        )
    lines += filter(None, [formatting.format_outcome(result), result.note])
    if result.unchanged_sentences:
        lines.append(formatting.format_unchanged_heading(result))
        lines += [f"  - {truncate_text(sentence, 200)}" for sentence in result.unchanged_sentences]
    return "\n\n".join(filter(str.strip, [text, "\n".join(lines)]))


def get_padding(text: str, width: int) -> str:
    """Return the spaces that extend `text` to `width` terminal columns."""
    return " " * (width - wcswidth(text))


def _render_scores(explanation: Explanation, strengths: list[float], use_color: bool) -> str:
    """Return one row per word: its score, and a bar for its raw attribution."""
    indices, lines = list(range(len(strengths))), []
    if len(indices) > MAX_ROWS:
        groups = formatting.group_by_sign(explanation, 6)
        indices = sorted(index for group in groups for index in group.word_indices)
        if unknown_words := formatting.format_unknown_words(explanation):
            lines.append(f"Unknown: {truncate_text(unknown_words, 90)}")
        lines.append(f"The strongest {len(indices)} of {len(strengths):,} tokens")
    words = [truncate_text(explanation.words[index]) for index in indices]
    width = max(map(wcswidth, words), default=0)
    target = formatting.truncate_label(explanation.target)
    legend = f"- away from, + toward {target}" if explanation.signed else "# matters"
    lines.append(f"{'':{width}}    score  {legend}")
    for index, word in zip(indices, words, strict=True):
        strength, score = strengths[index], formatting.format_score(explanation, index)
        symbol = "#" if not explanation.signed else "+" if strength > 0 else "-"
        style = _get_background_style(strength, explanation.signed)
        bar = _apply_style(symbol * round(BAR_WIDTH * abs(strength)), style, use_color)
        suffix = "" if explanation.known[index] else " (unknown)"
        lines.append(f"  {word}{get_padding(word, width)} {score:>6}  {bar}{suffix}".rstrip())
    return "\n".join(lines)


def _get_background_style(strength: float, signed: bool) -> str:
    if abs(strength) < 0.08:
        return ""
    codes = _PURPLES if not signed else _BLUES if strength > 0 else _ORANGES
    return f"38;5;16;48;5;{codes[min(int(3 * abs(strength)), 2)]}"  # black on the background


def _apply_style(text: str, style: str, use_color: bool) -> str:
    escaped = escape_control_characters(text)
    return f"\x1b[{style}m{escaped}\x1b[0m" if use_color and style and escaped else escaped
