import numpy as np
import pysubs2
import pytest
import soundfile
from praatio import textgrid
from pympi import Eaf

from asr.corpus.annotations.files import read_tiers
from asr.corpus.read import read_corpus
from asr.errors import AsrError

ANN, BO = [(0.5, 1.5, 'she said "ŋá"'), (3.0, 4.25, "item [2] 7")], [(1.25, 2.5, "yes indeed")]
TALK = [("Ann", *ANN[0]), ("Bo", *BO[0]), ("Ann", *ANN[1])]


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(40_000), 8000)
    return tmp_path


def heard(path, **options):
    found = sorted(read_corpus(path, **options), key=lambda u: u.audio.start)
    return [(u.speaker, u.audio.start, u.audio.end, " ".join(u.words)) for u in found]


def save_grid(folder, tiers, form="long_textgrid"):
    grid = textgrid.Textgrid(0, 5)
    for name, entries in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, entries, 0, 5))
    grid.addTier(textgrid.PointTier("bell", [(1.0, "H*")], 0, 5))
    grid.save(str(folder / "a.TextGrid"), form, includeBlankSpaces=True)
    return folder / "a.TextGrid"


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "utf-16-le"])
def test_a_tier_is_a_speaker(folder, form, encoding):
    path = save_grid(folder, {"Ann": ANN, "Bo": BO}, form)
    path.write_bytes(("\ufeff" + path.read_text("utf-8").strip().replace("\n", "\r\n")).encode(encoding))
    assert heard(folder) == heard(folder / "a.wav") == heard(path) == TALK


def test_a_truncated_textgrid_is_refused_with_its_line(folder):
    path = save_grid(folder, {"Ann": ANN}, "short_textgrid")
    path.write_text("\n".join(path.read_text("utf-8").split("\n")[:18]), "utf-8")
    with pytest.raises(AsrError, match=r"a.TextGrid:18: .* ends too early"):
        read_corpus(folder)


@pytest.mark.parametrize(
    "name", ["translation", "Ann-fr", "English", "ft@Ann", "Ann - words", "phones", "Notes"]
)
def test_tiers_that_are_not_speech_are_left_out(folder, name, caplog):
    save_grid(folder, {name: [(start, end, "autre") for start, end, _ in ANN], "Ann": ANN, "Bo": BO})
    assert heard(folder) == TALK
    assert f"not read: {name}" in caplog.text


def test_tiers_can_be_chosen_and_must_be_when_two_have_the_same_times(folder):
    save_grid(folder, {"Mboshi": ANN, "Lingala": ANN, "MB": BO})
    with pytest.raises(AsrError, match="'Mboshi' and 'Lingala' have the same times"):
        read_corpus(folder)
    assert [row[0] for row in heard(folder, tiers=["mb*"])] == ["Mboshi", "MB", "Mboshi"]
    with pytest.raises(AsrError, match="named 'Mbosi'; choose from: Mboshi, Lingala"):
        read_corpus(folder, tiers=["Mbosi"])
    assert [(u.id, u.words) for u in read_corpus(folder, tiers=())] == [("a", None)]


def test_a_translation_that_was_marked_by_hand_is_left_out(folder):
    save_grid(folder, {"French": [(a + 0.1, b - 0.05, "autre") for a, b, _ in ANN], "Original": ANN})
    assert [row[3] for row in heard(folder)] == [text for *_, text in ANN]


def test_a_tier_of_words_is_joined_into_stretches(folder):
    words = [(0.1, 0.5, "a"), (0.5, 0.6, "sp"), (0.6, 1, "b"), (3, 3.5, "c")]
    save_grid(folder, {"Ann - words": words, "Ann - phones": words})
    assert heard(folder) == [("Ann", 0, 1.25, "a b"), ("Ann", 2.75, 3.75, "c")]


def test_a_plain_transcript_comes_first_unless_tiers_are_named(folder):
    save_grid(folder, {"Bo": BO})
    (folder / "a.lab").write_text("plain")
    assert heard(folder) == [(None, 0, None, "plain")]
    assert heard(folder, tiers=["Bo"]) == [TALK[1]]


def test_elan_with_dependent_tiers_another_name_and_an_offset(folder):
    eaf = Eaf()
    eaf.add_linked_file("file:///C:/field/a.wav", "./a.wav", "audio/x-wav", time_origin=250)
    eaf.add_linguistic_type("same", "Symbolic_Association", timealignable=False)
    for who, entries in (("Ann", ANN), ("Bo", BO)):
        eaf.add_tier(f"ref@{who}")
        eaf.add_tier(f"tx@{who}", "same", f"ref@{who}")
        eaf.add_tier(f"lingala@{who}", "same", f"tx@{who}")
        for start, end, text in entries:
            eaf.add_annotation(f"ref@{who}", int(start * 1000) - 250, int(end * 1000) - 250, "story.001")
            eaf.add_ref_annotation(f"tx@{who}", f"ref@{who}", int(start * 1000), text)
            eaf.add_ref_annotation(f"lingala@{who}", f"tx@{who}", int(start * 1000), "mbote")
    eaf.to_file(folder / "session.eaf")
    (folder / "a.mp4").touch()
    assert heard(folder) == TALK
    assert heard(folder, tiers=["lingala@Bo"]) == [("Bo", 1.25, 2.5, "mbote")]


def test_elan_subdivisions_share_their_parents_time(tmp_path):
    def item(kind, key, links):
        return f'<ANNOTATION><{kind} ANNOTATION_ID="{key}" {links}><ANNOTATION_VALUE>{key}</ANNOTATION_VALUE></{kind}></ANNOTATION>'  # noqa: E501

    (tmp_path / "a.eaf").write_text(
        '<ANNOTATION_DOCUMENT><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="1000"/>'
        '<TIME_SLOT TIME_SLOT_ID="2"/><TIME_SLOT TIME_SLOT_ID="3" TIME_VALUE="3000"/></TIME_ORDER>'
        '<TIER TIER_ID="parts">'
        + item("REF_ANNOTATION", "d", 'ANNOTATION_REF="b" PREVIOUS_ANNOTATION="c"')
        + item("REF_ANNOTATION", "c", 'ANNOTATION_REF="b"')
        + '</TIER><TIER TIER_ID="halves">'
        + item("ALIGNABLE_ANNOTATION", "a", 'TIME_SLOT_REF1="1" TIME_SLOT_REF2="2"')
        + item("ALIGNABLE_ANNOTATION", "b", 'TIME_SLOT_REF1="2" TIME_SLOT_REF2="3"')
        + "</TIER></ANNOTATION_DOCUMENT>"
    )
    found = [entry[:3] for tier in read_tiers(tmp_path / "a.eaf") for entry in tier.entries]
    assert found == [(2, 2.5, "c"), (2.5, 3, "d"), (1, 2, "a"), (2, 3, "b")]


@pytest.mark.parametrize(
    "row",
    [
        "{who}\t\t00:00:{a:06.3f}\t{a}\t00:00:{b:06.3f}\t{b}\t00:00:{d:06.3f}\t{d}\t{text}",
        "tx {who}\t{who}\t{a:g}\t{b:g}\t{text}\ta.eaf",
        "{who}\t{ms[0]}\t{ms[1]}\t{ms[2]}\t{text}",
    ],
)
def test_elan_export_with_a_row_for_each_annotation(folder, row):
    rows = [
        row.format(who=who, a=a, b=b, d=b - a, ms=[int(t * 1000) for t in (a, b, b - a)], text=text)
        for who, a, b, text in TALK
    ]
    (folder / "a.txt").write_text("\n".join(['"#file:///a.wav -- offset: 0"', "", *rows]), "utf-8")
    assert heard(folder) == TALK


def test_elan_export_with_a_column_for_each_tier(folder):
    rows = [f"{a}\t{b}\t{text * (who == 'Ann')}\t{text * (who == 'Bo')}\tnon" for who, a, b, text in TALK]
    header = "Begin Time - ss.msec\tEnd Time - ss.msec\tAnn\tBo\ttranslation"
    (folder / "a.txt").write_text("\n".join([header, *rows]), "utf-8")
    assert heard(folder) == TALK


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.en.srt"])
def test_subtitles(folder, name):
    subtitles = pysubs2.SSAFile()
    for _, start, end, text in TALK:
        styled = r"{\i1}" + text.replace(" ", r"\N", 1)
        subtitles.append(pysubs2.SSAEvent(int(start * 1000), int(end * 1000), styled))
    subtitles.save(str(folder / name))
    assert heard(folder) == [("a", *row[1:]) for row in TALK]


def test_webvtt_voices_notes_and_cue_ids(folder):
    (folder / "a.vtt").write_text(
        "WEBVTT\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
        "<v.loud Ann Lee>R&amp;D <00:01.500><c>now</c></v>\n"
        "\nNOTE not\nspoken\n\nsecond cue\n00:03.000 --> 00:04.000\n<v Bo>1984\n"
    )
    assert heard(folder) == [("Ann_Lee", 1, 2, "R&D now"), ("Bo", 3, 4, "1984")]
