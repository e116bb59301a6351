"""Registers `pure`, the automatic choice and each template as implementations of both fill nodes."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import dace
from dace.libraries.standard.nodes.fill import FillLibraryNode
from dace.sdfg.utils import change_edge_dest, change_edge_src
from dace.transformation import ExpandTransformation

from fillgen.codegen.catalog import Catalog, Folders
from fillgen.codegen.choice import Offer
from fillgen.dace import claims, maps, pure, templated
from fillgen.dace.node import FillNode
from fillgen.dace.order import in_place_of
from fillgen.dace.site import Site
from fillgen.errors import FillError

_folders: list[Any] = []
_catalog: Catalog


def register_templates(template_dirs: Folders = ()) -> None:
    """Makes each template that DaCe can compile an implementation, those of `template_dirs` too."""
    global _catalog
    added = Catalog.listed(template_dirs)
    _catalog = Catalog([*added, *_folders])
    _folders[:0] = added
    for target in filter(templated.backend_of, _catalog.sound_targets(verify=False)):
        for template in target.templates.values():
            _register(template.name, _named(template.name), FillNode, FillLibraryNode)


def replace_with_best_call(site: Site, rank: int) -> None:
    """Expands the node to its best template, without a step in DaCe's history."""
    # The site is read again, since a neighbour's expansion may have replaced its edges.
    site = Site(site.node, site.state, site.repeats_first)
    offer = _best_offer(site)
    assert offer, "the built-in templates serve every fill that is claimed"
    tasklet = templated.expand(site, offer, rank)
    tasklet.instrument = site.node.instrument
    with in_place_of(site.state, site.node):
        site.state.add_node(tasklet)
        change_edge_dest(site.state, site.node, tasklet)
        change_edge_src(site.state, site.node, tasklet)
        site.state.remove_node(site.node)


class _ExpandInPlace(ExpandTransformation):
    def apply(self, state: dace.SDFGState, sdfg: dace.SDFG, *args: Any, **kwargs: Any) -> None:
        with in_place_of(state, state.node(self.subgraph[type(self)._match_node])):
            super().apply(state, sdfg, *args, **kwargs)


class _ExpandAutomatically(_ExpandInPlace):
    """Leaves the fill's map, for `claiming.py` to replace once the program has its final form."""

    def apply(self, state: dace.SDFGState, sdfg: dace.SDFG, *args: Any, **kwargs: Any) -> None:
        site = Site(state.node(self.subgraph[type(self)._match_node]), state)
        if site.has_map and site.leaves_choice_open:
            maps.replace_with_map(site, claims.AUTOMATIC_LABEL)
        else:
            super().apply(state, sdfg, *args, **kwargs)


def _automatic(site: Site) -> Any:
    """For the fills that no map can stand for."""
    # DaCe keeps scalars and small arrays in registers, which a call would prevent.
    tiny = not site.on_gpu and (site.array.storage == dace.StorageType.Register or not site.view[0])
    offer = None if tiny else _best_offer(site)
    if offer is None and site.fragment_use:
        raise site.error(
            f"no template fills a {site.fragment_use} of {site.array.dtype.ctype} {site.array.shape} here."
        )
    return templated.expand(site, offer) if offer else pure.expand(site)


def _pure(site: Site) -> Any:
    # No map can index a fragment.
    return _automatic(site) if site.fragment_use else pure.expand(site)


def _best_offer(site: Site) -> Offer | None:
    if (backend := templated.backend_for(site)) is None:
        return None
    offers = []
    for template in _catalog.target(backend).templates.values():
        try:
            if not (template.meta.threads and site.in_parallel_map):
                offers.append(templated.offer_for(site, template))
        except FillError as error:
            if template.is_built_in:
                raise
            warnings.warn(f"the template {template.name} is left out: {error}", stacklevel=2)
    return min((offer for offer in offers if not offer.refusal), key=lambda offer: offer.rank, default=None)


def _named(name: str) -> Callable[[Site], Any]:
    def expand(site: Site) -> Any:
        offer = templated.offer_for(site, _catalog.template(name))
        if offer.refusal:
            other = best.template.name if (best := _best_offer(site)) else "pure"
            raise site.error(f"{name} cannot serve it: {offer.refusal}. Use {other}.")
        return templated.expand(site, offer)

    return expand


def _register(name: str, expand: Callable[[Site], Any], *node_types: Any) -> None:
    for node_type in node_types:
        if name not in node_type.implementations:
            # A saved SDFG's history finds its transformations by module and class name.
            title = f"Expand{node_type.__name__}_{re.sub(r'[/-]', '_', name)}"
            expansion = staticmethod(lambda node, state, _sdfg: expand(Site(node, state)))
            members = {"expansion": expansion, "environments": [], "__module__": __name__}
            base = _ExpandAutomatically if expand is _automatic else _ExpandInPlace
            globals()[title] = type(title, (base,), members)
            dace.library.register_expansion(node_type, name)(globals()[title])


_register("pure", _pure, FillNode)
_register("auto", _automatic, FillNode)
_register("fillgen", _automatic, FillNode, FillLibraryNode)
