"""A corpus in IMDB's layout, made in a moment from sentence patterns."""

import csv
import io
import random
import tarfile
from pathlib import Path

ADJECTIVES = {
    "neg": ["awful", "terrible", "boring", "ridiculous", "bad", "dull"],
    "pos": ["great", "wonderful", "excellent", "brilliant", "good", "exciting"],
}
VERDICTS = {
    "neg": ["I hated this film.", "You should never see it.", "It is not good.", "2/10"],
    "pos": ["I loved this film.", "You should really see it.", "It is not bad.", "9/10"],
}
PARTS = ["acting", "plot", "music", "movie", "ending", "script", "main actor", "story"]
FACTS = ["A man goes to the city.", "She finds a letter.", "The war ends.", "They meet in Paris."]


def review(kind, seed):
    """One seed gives the same review for both kinds, but for its opinions."""
    pick = random.Random(seed).choice
    sentences = [f"The {pick(PARTS)} is {pick(ADJECTIVES[kind])}." for _ in range(3)]
    facts = f"{pick(FACTS)} {pick(FACTS)}"
    return f"{' '.join(sentences)}<br /><br />{facts} {pick(VERDICTS[kind])}"


def write_tiny_corpus(folder):
    """Write every file of the corpus into `folder`, and return it."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    files = {"aclImdb/imdb.vocab": "the", "aclImdb/train/urls_pos.txt": "no review"}
    for half, count in (("train", 200), ("test", 30)):
        for kind, stars in (("neg", 2), ("pos", 9)):
            for n in range(count):
                files[f"aclImdb/{half}/{kind}/{n}_{stars}.txt"] = review(kind, f"{half}{kind}{n}")
    for n in range(100):
        files[f"aclImdb/train/unsup/{n}_0.txt"] = review(("neg", "pos")[n % 2], f"unsup{n}")
    with tarfile.open(folder / "aclImdb_v1.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))

    for name, numbers in (("train", [*range(20), 199]), ("dev", range(20, 24))):
        with (folder / f"{name}_paired.tsv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="\t")
            writer.writerow(["Sentiment", "Text", "batch_id"])
            for n in numbers:
                kinds = ("pos", "neg") if n in range(1, 20, 2) else ("neg", "pos")
                for kind in kinds:  # the original, then its revision
                    label = "Positive" if kind == "pos" else "Negative"
                    writer.writerow([label, review(kind, f"train{kinds[0]}{n}"), n])

    trees = [
        f"({label} (2 (2 The) (2 plot)) ({label} (2 is) ({label} {adjective})))\n"
        for kind, label in (("neg", 0), ("pos", 4))
        for adjective in ADJECTIVES[kind]
    ]
    for name, lines in (
        ("sst/train.txt", trees[::2]),
        ("sst/dev.txt", trees[1::2]),
        ("subjectivity/subj.objective", [f"{fact.lower()}\n" for fact in FACTS]),
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("".join(lines))
    return folder
