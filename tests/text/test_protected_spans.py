import pytest

from steerlib.editing.constraints import merge_spans
from steerlib.text.protected_spans import find_protected_spans


def find_protected_texts(text, **options):
    return [text[start:end] for start, end in merge_spans(find_protected_spans(text, **options))]


@pytest.mark.parametrize(
    "expected",
    [
        "https://example.com/bad?worst=1&x=(y",
        "HTTP://EXAMPLE.COM/BAD",
        "www.awful.example",
        "awful.com",
        "bit.ly/terrible",
        "/reviews/worst/",
        r"C:\films\bad.txt",
        "bad.news+x@example.com",
        "@terrible_tom",
        "u/awful-ann",
        "12 Great Portland Street",
        '<a href="/best" title="a > bad" class="good">',
        "<!-- bad -->",
        "<code>bad()</code>",
        "&amp;",
        "&#39;",
        "[spoiler]",
        "`bad_input`",
        "{{ worst }}",
        "3 May 2005",
        "March 3rd, 2005",
        "2005-03-10",
        "3/10/2005",
        "9:30 pm",
        "£1,000.50",
        "1980s",
        "95%",
    ],
)
def test_find_protected_spans_covers_the_item_and_not_its_sentence(expected):
    assert find_protected_texts(f"Awful film, see {expected}. Bad!") == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I saw it on 1/10 and it was awful.", ["1/10"]),
        ("Room 2/10, flight 1/100", ["2/10", "1/100"]),
        ("Date: 2/10. Page 3/5 is dull", ["2/10", "3/5"]),
        ("We left Monday, 1/10", ["1/10"]),
        ("We arrived 2/10 and left early", ["2/10"]),
        ("About 3/4 of it is dull", ["3/4"]),
        ("90 minutes, 2/10", ["90"]),
        ("Acting 2/10, plot 1/10", []),
        ("Avoid at all costs 1/10", []),
        ("I give it a 3. It is worth 2 out of 10, or 1 star.", []),
        ("It was bad.It isn`t good and/or fun, I don`t think; bad < good", []),
    ],
)
def test_find_protected_spans_excludes_ratings_and_prose(text, expected):
    assert find_protected_texts(text) == expected


def test_find_protected_spans_can_exclude_numbers():
    text = "Win £1000! Call 09000000000 by 3/10/2005"
    assert find_protected_texts(text, include_numbers=False) == ["3/10/2005"]
