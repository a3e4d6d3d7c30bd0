"""The papers behind the programs and methods that a study uses."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import NamedTuple

from lhcreach.config.simulation import Sample
from lhcreach.config.study import Study

BIBLIOGRAPHY = "citations.bib"


class Work(NamedTuple):
    key: str
    """INSPIRE's, where it has one."""
    author: str
    title: str
    year: int
    place: str
    """The arXiv number, or else where it appeared."""


WORKS: Mapping[str, Work] = {
    "madgraph": Work(
        "Alwall:2014hca",
        "Alwall, J.",
        "The automated computation of tree-level and next-to-leading order differential cross sections, "
        "and their matching to parton shower simulations",
        2014,
        "1405.0301",
    ),
    "ufo": Work("Degrande:2011ua", "Degrande, C.", "UFO - The Universal FeynRules Output", 2011, "1108.2040"),
    "pdf": Work(
        "Ball:2013hta", "Ball, R. D.", "Parton distributions with QED corrections", 2013, "1308.0598"
    ),
    "pythia": Work(
        "Bierlich:2022pfr",
        "Bierlich, C.",
        "A comprehensive guide to the physics and usage of PYTHIA 8.3",
        2022,
        "2203.11601",
    ),
    "mlm": Work(
        "Mangano:2006rw",
        "Mangano, M. L.",
        "Matching matrix elements and shower evolution for top-quark production in hadronic collisions",
        2006,
        "hep-ph/0611129",
    ),
    "delphes": Work(
        "deFavereau:2013fsa",
        "de Favereau, J.",
        "DELPHES 3, A modular framework for fast simulation of a generic collider experiment",
        2013,
        "1307.6346",
    ),
    "fastjet": Work("Cacciari:2011ma", "Cacciari, M.", "FastJet user manual", 2011, "1111.6097"),
    "anti-kt": Work(
        "Cacciari:2008gp", "Cacciari, M.", "The anti-$k_t$ jet clustering algorithm", 2008, "0802.1189"
    ),
    "rivet": Work(
        "Bierlich:2024vqo",
        "Bierlich, C.",
        "Robust independent validation of experiment and theory: Rivet version 4 release note",
        2024,
        "2404.15984",
    ),
    "torch": Work(
        "Paszke:2019xhz",
        "Paszke, A.",
        "PyTorch: An imperative style, high-performance deep learning library",
        2019,
        "1912.01703",
    ),
    "trees": Work(
        "Ke:2017lightgbm",
        "Ke, G.",
        "LightGBM: A highly efficient gradient boosting decision tree",
        2017,
        "Advances in Neural Information Processing Systems 30",
    ),
    "ratios": Work(
        "Brehmer:2018eca",
        "Brehmer, J.",
        "A guide to constraining effective field theories with machine learning",
        2018,
        "1805.00020",
    ),
    "edgeconv": Work(
        "Wang:2018nkf", "Wang, Y.", "Dynamic graph CNN for learning on point clouds", 2018, "1801.07829"
    ),
    "gatv2": Work(
        "Brody:2021gatv2", "Brody, S.", "How attentive are graph attention networks?", 2021, "2105.14491"
    ),
    "gcn": Work(
        "Kipf:2016gmz",
        "Kipf, T. N.",
        "Semi-supervised classification with graph convolutional networks",
        2016,
        "1609.02907",
    ),
    "sage": Work(
        "Hamilton:2017sage",
        "Hamilton, W. L.",
        "Inductive representation learning on large graphs",
        2017,
        "1706.02216",
    ),
    "asymptotics": Work(
        "Cowan:2010js",
        "Cowan, G.",
        "Asymptotic formulae for likelihood-based tests of new physics",
        2010,
        "1007.1727",
    ),
}
CLS = Work(
    "Read:2002hq",
    "Read, A. L.",
    "Presentation of search results: The $CL_s$ technique",
    2002,
    "J. Phys. G 28, 2693",
)


def _for_sample(sample: Sample) -> Iterator[str]:
    yield from ("madgraph", "ufo") * ("madgraph" in sample.programs)
    yield from ["pdf"] * bool(
        sample.madgraph and not sample.madgraph.card and "pdlabel" not in sample.madgraph.settings
    )
    yield from ["mlm"] * bool(sample.matching)
    yield from ("pythia", "fastjet", "anti-kt") * ("pythia8" in sample.programs)
    yield from ["delphes"] * ("delphes" in sample.programs)


def _topics(study: Study) -> Iterator[str]:
    for sample in study.samples.values():
        yield from _for_sample(sample)
    yield from ("rivet" for method in study.methods.values() if method.published and method.published.rivet)
    for network in study.networks.values():
        yield from {"trees": ["trees"], "ratios": ["torch", "ratios"], "classifier": ["torch"]}[network.kind]
        yield from [network.layer] * bool(network.graph and not network.module)
    yield "asymptotics"


def _entry(kind: str, key: str, **fields: object) -> str:
    return (
        f"@{kind}{{{key},\n" + "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items()) + "}\n"
    )


def _of_work(work: Work) -> str:
    place = {"note": work.place} if " " in work.place else {"eprint": work.place, "archivePrefix": "arXiv"}
    author = work.author + " and others" * (work != CLS)
    return _entry("misc", work.key, author=author, title=f"{{{work.title}}}", year=work.year, **place)


def own_entry() -> str:
    title = "{lhcreach: from one study file to SMEFT limits or the mass reach at the LHC}"
    return _entry(
        "misc",
        "lhcreach",
        author="{The lhcreach maintainers}",
        title=title,
        note=f"Version {version('lhcreach')}",
    )


def bibliography(study: Study) -> str:
    """BibTeX."""
    works = [*(WORKS[topic] for topic in dict.fromkeys(_topics(study))), *[CLS] * bool(study.search)]
    papers = (
        _entry("misc", f"arXiv:{number}", eprint=number, archivePrefix="arXiv") for number in study.cite
    )
    reminder = (
        "% Also cite your model, any measurement that you use, and whatever made your own event files.\n"
    )
    return "\n".join((reminder, own_entry(), *papers, *map(_of_work, works)))
