"""The TATGM paper's five corpora, in their makers' formats."""

import re
import sys
import tarfile
from pathlib import Path

import pandas as pd

from topicnb.files import data_folder, download

FAST_AI = "https://s3.amazonaws.com/fast-ai-nlp"
ARCHIVES = {  # address, SHA-256, terms
    "imdb": (
        "http://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
        "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
        "a research benchmark with no stated licence. Cite Maas et al. 2011",
    ),
    "yahoo": (
        f"{FAST_AI}/yahoo_answers_csv.tgz",
        "2d4277855faf8b35259009425fa8f7fe1888b5644b47165508942d000f4c96ae",
        "Yahoo's, and its use needs your agreement with Yahoo. Cite Zhang, "
        "Zhao and LeCun 2015",
    ),
    "yelp": (
        f"{FAST_AI}/yelp_review_full_csv.tgz",
        "56006b0a17a370f1e366504b1f2c3e3754e4a3dda17d3e718a885c552869a559",
        "Yelp's, and its use needs your agreement with Yelp. Cite Zhang, "
        "Zhao and LeCun 2015",
    ),
}
LAU = "https://ibm.box.com/s/ls61p8ovc1y87w45oa02zink2zl7l6z4"
REVIEW = re.compile(r"aclImdb/(train|test)/(pos|neg)/\d+_(\d+)\.txt")


def imdb() -> pd.DataFrame:
    """The labelled reviews, each a file: `train/pos/<id>_<rating>.txt`."""
    rows = []
    with tarfile.open(_fetch("imdb")) as archive:
        for member in archive:
            found = REVIEW.fullmatch(member.name)
            if found and (file := archive.extractfile(member)):
                split, label, rating = found.groups()
                text = file.read().decode()
                rows.append((member.name, text, label, int(rating), split))
    columns = ["id", "text", "label", "rating", "split"]
    return pd.DataFrame(sorted(rows), columns=columns)


def yahoo() -> pd.DataFrame:
    """A question's title and body, and then its best answer."""
    return _classes("yahoo")


def yelp() -> pd.DataFrame:
    """Reviews, with their stars as labels."""
    return _classes("yelp")


def from_folder(name: str) -> pd.DataFrame:
    """Lau et al.'s format: a document a line, with tabs between sentences."""
    folder, rows = data_folder() / name, []
    for split in ("train", "valid", "test"):
        if not (path := folder / f"{split}.txt").is_file():
            raise FileNotFoundError(
                f"{name} must be fetched by hand, and {path} is missing. Save "
                f"its train.txt, valid.txt and test.txt, from {LAU}, in "
                f"{folder}. Its owners' terms apply."
            )
        lines = path.read_text("utf-8-sig").split("\n")
        rows += [(x.replace("\t", "\n\n"), split) for x in lines if x.strip()]
    return pd.DataFrame(rows, columns=["text", "split"])


def _classes(name: str) -> pd.DataFrame:
    """CSV files with no header: a class, and then one or more texts."""
    splits = {}
    with tarfile.open(_fetch(name)) as archive:
        for member in archive:
            path = Path(member.name)
            if path.name in ("train.csv", "test.csv"):
                splits[path.stem] = pd.read_csv(
                    archive.extractfile(member), header=None, dtype=str,
                    keep_default_na=False,
                )  # fmt: skip
    table = pd.concat([splits[s].assign(split=s) for s in ("train", "test")])
    parts = table.drop(columns=[0, "split"]).itertuples(index=False)
    texts = [" ".join(filter(None, row)).replace(r"\n", "\n") for row in parts]
    return table[["split"]].assign(text=texts, label=table[0].astype(int))


def _fetch(name: str) -> Path:
    url, sha256, terms = ARCHIVES[name]
    print(f"The {name} corpus is {terms}.", file=sys.stderr)
    return download(url, sha256, url.rpartition("/")[2])
