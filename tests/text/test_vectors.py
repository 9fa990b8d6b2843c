import gzip
import zipfile

import numpy as np
import pooch
import pytest

import topicnb as tn
from topicnb.text import vector_files
from topicnb.text.vector_files import keyed
from topicnb.text.vectors import look_up, train_vectors

ROWS = "café 1 2.5 -3\n2020 4 5 6\n. . . 7 8 9e-1\nnew\xa0york 0 0 1\n"
WORDS = ["café", "2020", ". . .", "new\xa0york"]
VECTORS = np.array([[1, 2.5, -3], [4, 5, 6], [7, 8, 0.9], [0, 0, 1]], "f4")


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("glove.txt", ROWS.encode()),
        ("header.vec", f"4 3\n{ROWS}".encode()),
        (
            "windows.txt",
            f"4 3\n{ROWS}\n".replace("\n", " \r\n").encode("utf-8-sig"),
        ),
        ("tabs.tsv", ROWS.replace(" ", "\t").encode()),
        ("glove.txt.gz", gzip.compress(ROWS.encode(), mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_files_as_people_save_them(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents)
    table = tn.load_vectors(tmp_path / name)
    assert table.index_to_key == WORDS
    np.testing.assert_array_equal(table.vectors, VECTORS)


def test_a_binary_word2vec_file(tmp_path):
    rows = [
        w + b" " + VECTORS[i].tobytes() for i, w in enumerate([b"a", b"b"])
    ]
    (tmp_path / "v.bin").write_bytes(b"2 3\n" + b"\n".join(rows))
    assert tn.load_vectors(tmp_path / "v.bin")["b"].tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("a 1 2 3\nb 1 2\nc 1 2 3\n", "line 2"),
        ("a 1 2\nb 1 2 3\nc 1 2 3\n", "line 1"),
        ("a 1 2 3\nb 1 2 3\nc 0.5 1 2 3\n", "line 3"),
        ("a 1 2 3\nb 1 nan 3\n", "line 2"),
        ("5 3\na 1 2 3\n", "cut short"),
        ("", "no word vectors"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, contents, message):
    (tmp_path / "v.txt").write_text(contents)
    with pytest.raises(ValueError, match=message):
        tn.load_vectors(tmp_path / "v.txt")


def test_glove_by_name_is_downloaded_once(server, monkeypatch, data_folder):
    folder, url = server
    with zipfile.ZipFile(folder / "g.zip", "w") as archive:
        archive.writestr("glove.6B.300d.txt", ROWS)
    checksum = pooch.file_hash(str(folder / "g.zip"))
    monkeypatch.setattr(vector_files, "GLOVE_URL", f"{url}/g.zip")
    monkeypatch.setattr(vector_files, "GLOVE_SHA256", checksum)
    np.testing.assert_array_equal(
        tn.load_vectors("glove-300").vectors, VECTORS
    )
    (folder / "g.zip").unlink()
    (data_folder / "glove.6B.zip").unlink()
    assert tn.load_vectors("glove-300").index_to_key == WORDS


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(FileNotFoundError, match="glove-300"):
        tn.load_vectors("glove300")


def test_missing_words_get_vectors_of_their_own():
    rng = np.random.default_rng(0)
    table = keyed(list("Abcdefgh"), rng.normal(size=(8, 4)))
    with pytest.warns(UserWarning, match="80.0%"):
        vectors = look_up(list("abcdefghyz"), table, rng)
    np.testing.assert_array_equal(vectors[:8], table.vectors)
    assert len(np.unique(vectors, axis=0)) == 10


def test_vectors_for_another_language_are_refused():
    table = keyed(["house", "hand"], np.eye(2))
    with pytest.raises(ValueError, match="cover 25.0%"):
        look_up(["haus", "hand", "baum", "hund"], table, None)


def test_trained_vectors_put_a_theme_together(texts):
    vocabulary = tn.Vocabulary().fit(texts)
    table = train_vectors(vocabulary.tokenize(texts), vocabulary.words)
    assert table.doesnt_match(["ship", "sail", "wave", "piano"]) == "piano"
