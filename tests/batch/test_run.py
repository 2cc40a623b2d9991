import gc
import pickle
import threading
import weakref
from pathlib import Path

import pytest

from neural_enlarge.batch import job as jobs
from neural_enlarge.batch import pipeline
from neural_enlarge.batch.events import InTheWay, Progress, Result, Started
from neural_enlarge.batch.planning.sources import scan
from neural_enlarge.batch.progress import awake
from neural_enlarge.cancellation import CancelToken
from neural_enlarge.errors import DeviceError, ModelError
from tests.batch.helpers import ENLARGER, batch, files, picture, run, size_of, statuses


def folder_of(count, size=(12, 8)):
    return [picture(f"in/{number:03}.png", size) for number in range(count)]


def test_a_folder_is_mirrored_and_bad_files_fail_alone():
    picture("in/a.jpg")
    picture("in/sub/b.webp")
    whole = picture("in/cut.png", (200, 200)).read_bytes()
    Path("in/cut.png").write_bytes(whole[: len(whole) // 2])
    Path("in/empty.jpg").touch()
    results = run("in", "missing.png")
    assert statuses(results) == ["done", "failed", "failed", "done", "failed"]
    assert all(r.output is None and r.reason for r in results if r.status == "failed")
    assert "empty" in results[2].reason
    assert {name: size_of(f"in_2x/{name}") for name in files("in_2x")} == {
        "a.jpg": (24, 16),
        "sub/b.webp": (24, 16),
    }


def test_sources_that_vanish_or_change_after_planning():
    sources = folder_of(12, (200, 8))  # icons would all be read ahead

    def meddle(event):
        if isinstance(event, Started):
            sources[-1].unlink()
            picture(sources[-2], (7, 7), format="jpeg")

    results = {result.source: result for result in batch("in", on_event=meddle)}
    assert len(results) == 12
    assert results[sources[-1]].status == "failed"
    assert results[sources[-2]].output == Path("in_2x/010.jpg")
    assert size_of("in_2x/010.jpg") == (14, 14)


def test_events_and_summary_describe_the_work():
    folder_of(3)
    events = []
    job = batch("in", on_event=events.append)
    results = list(job)
    assert [event for event in events if isinstance(event, Result)] == results
    [started] = [event for event in events if isinstance(event, Started)]
    assert (started.device.id, started.pictures) == ("cpu", 3)
    last = events[-1]
    assert (last.ended, last.total, last.fraction, last.seconds_left) == (3, 3, 1, 0)
    assert list(last.by_subpixel) == ["deconv"]
    for result in results:
        assert (result.source_size, result.output_size) == ((12, 8), (24, 16))
        assert 0 < result.network_seconds < result.seconds
    assert (job.summary.done, job.summary.device) == (3, "cpu")
    assert job.summary.megapixels_per_second > 0


def test_a_picture_that_meets_the_goal_is_copied_or_converted_and_says_so():
    source = picture("a.jpg", (40, 30))
    [copied] = run(source, width=20)
    [converted] = run(source, width=20, format="png")
    assert copied.output.read_bytes() == source.read_bytes()
    assert size_of(converted.output) == (40, 30)
    assert "already" in copied.notes[0]
    assert "already" in converted.notes[0]


def test_sources_can_be_added_until_the_batch_has_ended():
    job = batch(picture("a.png"), settings={"output": "out"})
    outputs = []
    for result in job:
        outputs.append(result.output.name)
        if len(outputs) == 1:
            assert job.add(scan([picture("later/a.png")]))
    assert outputs == ["a.png", "a (2).png"]
    assert not job.add(scan(["a.png"]))


def test_removed_sources_get_no_result_and_leave_the_count():
    sources = folder_of(12)
    events = []

    def remove_at_start(event):
        events.append(event)
        if isinstance(event, Started):
            job.remove(scan(sources[1:11]))

    job = batch("in", on_event=remove_at_start)
    assert statuses(job) == ["done", "done"]
    assert files("in_2x") == ["000.png", "011.png"]
    assert (events[-1].ended, events[-1].total, events[-1].fraction) == (2, 2, 1)


def test_a_source_added_twice_is_enlarged_once():
    job = batch(picture("a.png"))
    job.add(scan(["a.png"]))
    assert statuses(job) == ["done"]
    job = batch(
        picture("b.png"), on_event=lambda e: isinstance(e, Started) and job.add(scan(["b.png"]))
    )
    assert statuses(job) == ["done", "skipped"]


def test_a_late_source_with_other_results_in_the_way_fails_alone():
    run(picture("b.png"), output="out", scale=3)

    def add_late(event):
        if isinstance(event, Started):
            job.add(scan(["b.png"]))

    job = batch(picture("a.png"), settings={"output": "out"}, on_event=add_late)
    assert {result.source.name: result.status for result in job} == {
        "a.png": "done",
        "b.png": "failed",
    }
    assert size_of("out/b.png") == (36, 24)


def test_the_toggle_applies_from_the_next_picture_and_changes_no_byte():
    source = picture("in/a.png")
    job = batch(source, settings={"output": "out"})
    results = []
    for result in job:
        results.append(result)
        if len(results) == 1:
            job.set_subpixel("phase-shift")
            Path("b.png").write_bytes(source.read_bytes())
            job.add(scan(["b.png"]))
    assert [result.subpixel for result in results] == ["deconv", "phase-shift"]
    assert Path("out/a.png").read_bytes() == Path("out/b.png").read_bytes()


def test_stop_cancels_an_encode_and_leaves_no_file(monkeypatch):
    def write_for_ever(picture, path, format, settings, check):
        path.write_bytes(b"half")
        job.stop()
        while not threading.Event().wait(0.01):
            check()

    monkeypatch.setattr(jobs, "write_picture", write_for_ever)
    job = batch(picture("a.png"))
    assert list(job) == []
    assert files() == ["a.png"]


def test_stop_does_not_wait_for_an_encoder_that_cannot_be_cancelled(monkeypatch):
    release, writers = threading.Event(), []

    def write_deaf(picture, path, *others):
        writers.append(threading.current_thread())
        job.stop()
        release.wait()
        path.write_bytes(b"late")
        return ()

    monkeypatch.setattr(jobs, "write_picture", write_deaf)
    job = batch(picture("a.png"))
    assert list(job) == []
    release.set()
    writers[0].join()
    assert files() == ["a.png"]


def test_a_missing_device_stops_the_batch():
    with pytest.raises(DeviceError):
        run(picture("a.png"), device="cuda:99")
    assert files() == ["a.png"]


def test_a_result_past_the_budget_is_freed_before_the_next_is_made(monkeypatch):
    monkeypatch.setattr(pipeline, "WRITE_BYTES", 100)
    enlarge, results, alive = ENLARGER.enlarge_many, [], []

    def counting(*arguments, **options):
        alive.append(sum(result() is not None for result in results))
        enlarged = enlarge(*arguments, **options)
        results.append(weakref.ref(enlarged[0].frames[0]))
        return enlarged

    monkeypatch.setattr(ENLARGER, "enlarge_many", counting)
    folder_of(4)
    gc.disable()
    try:
        run("in")
    finally:
        gc.enable()
    assert alive == [0, 0, 0, 0]


def test_the_computer_is_kept_awake_only_while_working(monkeypatch, capfd):
    import wakepy

    monkeypatch.setattr(awake, "DELAY_SECONDS", 0)
    monkeypatch.setattr("neural_enlarge.batch.progress.reporter.PROGRESS_SECONDS", 0.0001)
    monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "yes")
    folder_of(3)
    requests = [wakepy.modecount() for _ in batch("in")]
    assert (requests[0], wakepy.modecount()) == (1, 0)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("spoiled", [False, True])
def test_icons_that_go_through_together_are_as_alone_and_fail_alone(monkeypatch, spoiled):
    monkeypatch.setattr(pipeline, "usable_cores", lambda: 6)
    sources = [picture(f"in/{number:03}.png", (8 + number, 9)) for number in range(40)]
    enlarge, groups = ENLARGER.enlarge_many, []

    def counting(pictures, *arguments, **options):
        groups.append(len(pictures))
        if spoiled and any(each.frames[0].shape[1] == 20 for each in pictures):
            raise MemoryError
        return enlarge(pictures, *arguments, **options)

    monkeypatch.setattr(ENLARGER, "enlarge_many", counting)
    failed = [result.source for result in run("in") if result.status != "done"]
    assert groups[0] == 32
    assert failed == sources[12:13] * spoiled
    run(sources[30])
    assert Path("in/030_2x.png").read_bytes() == Path("in_2x/030.png").read_bytes()


@pytest.mark.parametrize("room, expected", [(999, [32, 32, 64, 64, 32, 32]), (16, [16] * 16)])
def test_groups_of_icons_grow_and_shrink_within_their_memory(monkeypatch, room, expected):
    monkeypatch.setattr(pipeline, "GROUP_BYTES", room * 16 * 16 * 3)
    for number in range(256):
        picture(f"in/{number:03}.png", (8, 8))
    enlarge, groups = ENLARGER.enlarge_many, []

    def counting(pictures, *arguments, **options):
        groups.append(len(pictures))
        return enlarge(pictures, *arguments, **options)

    monkeypatch.setattr(ENLARGER, "enlarge_many", counting)
    assert {result.status for result in run("in")} == {"done"}
    assert groups == expected


def test_a_paused_batch_saves_nothing_until_resumed():
    paused = []

    def on_event(event):
        if isinstance(event, Started):
            job.pause()
        elif isinstance(event, Progress) and event.state == "paused":
            paused.append(files())
            if len(paused) == 3:
                job.resume()

    job = batch(picture("a.png"), on_event=on_event)
    assert statuses(job) == ["done"]
    assert paused == [["a.png"]] * 3


def test_an_error_of_the_front_is_not_blamed_on_a_picture():
    job = batch(picture("a.png"), on_event=lambda event: isinstance(event, Started) and 1 / 0)
    with pytest.raises(ZeroDivisionError):
        list(job)
    assert job.summary.failed == 0


def test_sources_may_have_settings_of_their_own():
    job = batch(picture("a.png"), picture("b.png"))
    own = job.settings.updated(scale=3, format="jpeg", model="pixels")
    job.add(scan(["b.png"]), own)
    assert {(r.output.name, r.model, r.settings) for r in job} == {
        ("a_2x.png", "fast", job.settings),
        ("b_3x.jpg", "pixels", own),
    }


@pytest.mark.parametrize("change", ["remove", "add"])
def test_a_picture_that_has_begun_can_be_removed_or_given_other_settings(change):
    def write_until_cancelled(picture, path, format, settings, check):
        monkeypatch.undo()
        if change == "remove":
            job.remove(scan([source]))
        else:
            job.add(scan([source]), settings.updated(scale=3))
        while not threading.Event().wait(0.01):
            check()

    monkeypatch = pytest.MonkeyPatch()
    monkeypatch.setattr(jobs, "write_picture", write_until_cancelled)
    job = batch(source := picture("a.png"))
    expected = [] if change == "remove" else ["a_3x.png"]
    assert [result.output.name for result in job] == expected
    assert files() == ["a.png", *expected]


def test_the_front_is_asked_about_results_in_the_way_also_of_late_sources():
    run(picture("b.png"), output="out", scale=3)
    asked = []

    def on_event(event):
        if isinstance(event, InTheWay):
            asked.append(event.outputs)
            job.resolve("replace")
        elif isinstance(event, Started):
            job.add(scan(["b.png", picture("c.png")]))

    job = batch(picture("a.png"), settings={"output": "out"}, in_the_way="ask", on_event=on_event)
    assert statuses(job) == ["done"] * 3
    assert asked == [[Path("out/b.png")]]
    assert size_of("out/b.png") == (24, 16)


def test_a_job_and_its_facts_can_be_pickled(monkeypatch):
    def through_pickles(planned, worker):
        alone = jobs.Worker(ENLARGER, CancelToken())
        outcomes = list(jobs.run_jobs(pickle.loads(pickle.dumps(planned)), alone))
        return pickle.loads(pickle.dumps(outcomes))

    monkeypatch.setattr(pipeline, "run_jobs", through_pickles)
    whole = picture("cut.png", (99, 99)).read_bytes()
    Path("cut.png").write_bytes(whole[: len(whole) // 2])
    assert statuses(run(picture("a.png"), "cut.png")) == ["done", "failed"]


def test_a_model_that_turns_out_damaged_ends_the_batch(monkeypatch):
    def refuse(*arguments, **options):
        raise ModelError("its weights are damaged")

    monkeypatch.setattr(ENLARGER, "enlarge_many", refuse)
    folder_of(3)
    with pytest.raises(ModelError, match="weights"):
        run("in")
    assert files("in_2x") == []
