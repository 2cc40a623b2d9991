import pytest

from neural_enlarge.gui.common import words


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("the file is empty", "The file is empty"),
        ("cannot write in /a.b: it is read-only", "Cannot write in /a.b: it is read-only"),
        ("my model.pth: it is damaged", "my model.pth: it is damaged"),
        ("cuda:0 cannot be used", "cuda:0 cannot be used"),
        ("a_2x.png was made with other settings", "a_2x.png was made with other settings"),
    ],
)
def test_a_message_gets_a_capital_but_a_name_keeps_its_case(message, shown):
    assert words.sentence(message) == shown


def test_durations_round_into_the_next_unit():
    shown = [words.duration(seconds) for seconds in (0.0123, 0.9999, 2.34, 59.7, 3700)]
    assert shown == ["12.3 ms", "999 ms", "2.3 s", "1 min 0 s", "1 h 1 min"]
