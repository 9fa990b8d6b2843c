"""WikiText-103 (Merity et al. 2016): a reference corpus to download."""

import io
import re
import zipfile

import pandas as pd

from topicnb.files import download

URL = "https://wikitext.smerity.com/wikitext-103-v1.zip"
SHA256 = "242ba0f20b329cfdf1ccc61e9e9e5b59becf189db7f7a81cd2a0e2fc31539590"
# " = Title = " between blank lines. A section is " = = Name = = ".
TITLE = re.compile(r"(?:\A\s*|\n ?\n ?)= ([^=\n][^\n]*) = ?(?=\n ?\n)")


def articles() -> pd.DataFrame:
    """The training articles, without the marks that tokenising left."""
    with zipfile.ZipFile(download(URL, SHA256, "wikitext-103-v1.zip")) as file:
        member = file.open("wikitext-103/wiki.train.tokens")
        text = io.TextIOWrapper(member, encoding="utf-8").read()
    text = re.sub(r" @([-,.])@ ", r"\1", text).replace("<unk>", "?")
    _, *parts = TITLE.split(text)
    return pd.DataFrame({"title": parts[::2], "text": parts[1::2]})
