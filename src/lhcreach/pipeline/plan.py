"""Turns the study's samples into requests, each with its cache key, without simulating anything."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from lhcreach.cache import digest
from lhcreach.config.files import read_text
from lhcreach.config.simulation import MadGraph, Model, PythiaProcess, Sample, Slices, Truth
from lhcreach.config.study import Study
from lhcreach.errors import UserError, located
from lhcreach.events.banner import parse_param_card, section
from lhcreach.events.files import expand, recognise
from lhcreach.events.lhe_split import split_lhe
from lhcreach.events.store import batch_size
from lhcreach.events.table import Level
from lhcreach.events.text import decoded
from lhcreach.pipeline.user_files import FileRequest, by_content
from lhcreach.records.points import Point
from lhcreach.records.terms import quadratic_terms
from lhcreach.simulation.amplitudes.couplings import along
from lhcreach.simulation.amplitudes.matrix_element import ElementRequest
from lhcreach.simulation.delphes_card import find_card, slim_card
from lhcreach.simulation.grid import GridRequest
from lhcreach.simulation.model_setup import set_up_model
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.pythia_card import matching_settings, pythia_lines, user_card
from lhcreach.simulation.shower import Showering
from lhcreach.simulation.ufo_model import Ufo
from lhcreach.theory import BUILT_IN_MODELS

FILE_LEVELS: Mapping[str, Level] = {"lhe": "parton", "hepmc2": "particle", "hepmc3": "particle"}


@dataclass(frozen=True)
class Part:
    """One component of one slice. Without a grid or the plan's files, Pythia makes the hard process."""

    slice: int = 0
    share: float = 1.0
    """Of the slice's events."""
    showering: Showering | None = None
    grid: GridRequest | None = None
    generator: ElementRequest | None = None
    """The matrix element by which its events are distributed, where they are to be reweighted."""


@dataclass(frozen=True)
class SamplePlan:
    """One sample at one point of a search's grid."""

    name: str
    sample: Sample
    point: Point = field(default_factory=dict)
    cross_section_pb: float | None = None
    parts: tuple[Part, ...] = ()
    files: FileRequest | None = None
    """A sample of files has one part."""
    target: ElementRequest | None = None
    """The matrix element that gives the polynomial weights."""
    decays: ElementRequest | None = None
    """Those whose widths the weights follow."""

    def key(self, workshop: Workshop | None) -> str:
        """Of the cards, models and files; the study's own text is not included."""
        tools = (request for part in self.parts for request in (part.showering, part.grid, part.generator))
        keys = [request.key(workshop) for request in (self.target, *tools) if request and workshop]
        return digest(keys, [self.files.key] if self.files else [])


@dataclass(frozen=True)
class _Context:
    study: Study
    folder: Path
    workshop: Callable[[], Workshop]
    """Installs the toolchain, so it is called only for a sample that needs it."""

    def model(self, plan: SamplePlan) -> Ufo:
        scanned = self.study.search.parameters(plan.point) if self.study.search else {}
        return set_up_model(self.study.model, self.study.coefficients, scanned, self.folder, self.workshop())

    def filled(self, text: str, plan: SamplePlan) -> str:
        return self.study.search.filled(text, plan.point) if self.study.search else text

    def is_weighted(self, plan: SamplePlan) -> bool:
        return bool(self.study.coefficients) and self.study.is_signal(plan.name)


def _require_scan(text: str, context: _Context, plan: SamplePlan) -> None:
    """Otherwise every grid point would get the same signal."""
    search = context.study.search
    if search and plan.point and len(search.scan[search.mass]) > 1 and f"{{{search.mass}}}" not in text:
        raise UserError(
            f"This signal does not depend on the scan. Put {{{search.mass}}} where the value belongs."
        )


def _slices(slices: Slices | None) -> list[dict[str, float]]:
    return slices.settings() if slices else [{}]


def _showering(plan: SamplePlan, level: Level, context: _Context) -> Showering:
    sample = plan.sample
    with located("samples", plan.name, "pythia" if sample.pythia else "shower"):
        pythia_card = context.filled(user_card(sample.pythia or sample.shower, context.folder), plan)
    showering = Showering(level, pythia_card, "", sample.collections, sample.matching, sample.keep_files)
    if level == "particle":
        return replace(showering, truth=sample.truth)
    with located("samples", plan.name, "detector"):
        shipped = context.workshop().toolchain.delphes_cards
        card = find_card(sample.detector.card, context.folder, shipped)
        return replace(showering, delphes_card=slim_card(card, sample.detector, sample.collections, shipped))


def _madgraph_plan(plan: SamplePlan, source: MadGraph, context: _Context) -> SamplePlan:
    study, level, matching = context.study, plan.sample.level or "detector", plan.sample.matching
    if study.search and study.search.sets is not None and study.search.mass not in study.search.sets:
        _require_scan(user_card(plan.sample.shower, context.folder), context, plan)
    ufo, showering = context.model(plan), None if level == "parton" else _showering(plan, level, context)
    target = (
        ElementRequest(ufo, source.process, source.define, study.coefficients)
        if context.is_weighted(plan)
        else None
    )
    card = read_text(source.card, context.folder) if source.card else ""
    matched = {"ickkw": 1, "xqcut": matching.xqcut_gev} if matching else {}
    parts = []
    for number, limits in enumerate(_slices(source.slices)):
        for component in source.mixture:
            model, process = along(ufo, study.coefficients, component.at), component.process or source.process
            settings = {**source.settings, **matched, **limits}
            grid = GridRequest(
                model,
                process,
                source.define,
                study.energy_gev,
                card,
                settings,
                source.bias_power,
                source.survey,
            )
            generator = (
                ElementRequest(model, process, source.define) if component.at or component.process else target
            )
            share = component.share / sum(other.share for other in source.mixture)
            parts.append(Part(number, share, showering, grid, generator=generator))
    return replace(plan, parts=tuple(parts), target=target)


def _pythia_plan(plan: SamplePlan, source: PythiaProcess, context: _Context) -> SamplePlan:
    _require_scan(user_card(source, context.folder), context, plan)
    whole = _showering(plan, plan.sample.level or "detector", context)
    cards = (whole.pythia_card + pythia_lines(limits) for limits in _slices(source.slices))
    return replace(
        plan, parts=tuple(Part(n, showering=replace(whole, pythia_card=card)) for n, card in enumerate(cards))
    )


def _reweighting(plan: SamplePlan, header: str, context: _Context) -> tuple[ElementRequest, ElementRequest]:
    """The target, and the generator: the model at the banner's values, where it shares their meaning."""
    card, stated = parse_param_card(section(header, "slha")), context.model(plan)
    shared = {
        entry.name: card.values[entry.address]
        for entry in stated.inputs
        if entry.address in card.values
        and (entry.block in ("mass", "decay") or card.names.get(entry.address) in (None, entry.name.lower()))
    }
    generated = stated.at(shared)
    kept = {name: stated.values()[name] for name in context.study.model.parameters}
    zero = along(generated.at(kept), context.study.coefficients, {})
    target = ElementRequest(zero, plan.sample.reweight, {}, context.study.coefficients)
    return target, target if generated == zero else ElementRequest(generated, plan.sample.reweight, {})


def _file_plan(plan: SamplePlan, context: _Context) -> SamplePlan:
    sample = plan.sample
    _require_scan(" ".join(sample.files), context, plan)
    paths, origins = (
        tuple(expand([context.folder / Path(context.filled(name, plan)).expanduser() for name in names]))
        if names
        else ()
        for names in (sample.files, sample.weights_from)
    )
    own_level = FILE_LEVELS.get(kind := recognise(paths[0]), "detector")
    level, order = sample.level or own_level, ["parton", "particle", "detector"]
    if order.index(level) < order.index(own_level):
        raise UserError(
            f"{paths[0]} is at {own_level} level, and cannot go back to {level} level. Remove 'level'."
        )
    if sample.truth != Truth() and level != "particle":
        raise UserError(f"'truth' needs particle level, and {paths[0]} is at {level} level. Remove 'truth'.")
    if sample.reweight and not (kind == "lhe" and context.is_weighted(plan)):
        raise UserError("'reweight' needs LHE files, in a signal sample of a study with coefficients.")
    header = decoded(split_lhe(paths[0])[0]) if kind == "lhe" else ""
    if kind == "lhe":
        matching_settings(sample.matching, header)
    showering = _showering(plan, level, context) if level != own_level else None
    target, generator = _reweighting(plan, header, context) if sample.reweight else (None, None)
    directions = context.study.coefficients if context.is_weighted(plan) and not target else {}
    files = FileRequest(
        files=by_content(paths),
        origins=by_content(origins),
        collections={} if showering else sample.collections,
        truth=sample.truth,
        nominal_weight=sample.nominal_weight,
        directions=directions,
        piece_events=sample.chunk_events
        if showering or target
        else batch_size(len(quadratic_terms(list(directions)))),
        with_text=bool(showering),
        cross_section_pb=plan.cross_section_pb,
        min_events=sample.events.quick if "events" in sample.model_fields_set else 0,
    )
    return replace(plan, parts=(Part(showering=showering, generator=generator),), files=files, target=target)


def _with_decays(plan: SamplePlan, model: Model) -> SamplePlan:
    own = BUILT_IN_MODELS[model.name]().decays if plan.target and model.name in BUILT_IN_MODELS else ()
    decays = own if model.decays is None else model.decays
    return (
        replace(plan, decays=replace(plan.target, process=decays, define={}))
        if plan.target and decays
        else plan
    )


def plan_samples(
    study: Study, folder: Path, open_workshop: Callable[[], Workshop]
) -> tuple[list[SamplePlan], Workshop | None]:
    """The workshop is None where no sample needs the toolchain."""
    workshop = cache(open_workshop)
    context, plans = _Context(study, folder, workshop), []
    for name, sample in study.samples.items():
        points, given = study.points_of(name), sample.cross_section_pb
        for point, pb in zip(
            points, given if isinstance(given, tuple) else [given] * len(points), strict=True
        ):
            plan = SamplePlan(name, sample, point, pb)
            with located("samples", name):
                if sample.madgraph:
                    plans.append(_madgraph_plan(plan, sample.madgraph, context))
                elif sample.pythia:
                    plans.append(_pythia_plan(plan, sample.pythia, context))
                else:
                    plans.append(_file_plan(plan, context))
    plans = [_with_decays(plan, study.model) for plan in plans]
    return plans, workshop() if workshop.cache_info().currsize else None
