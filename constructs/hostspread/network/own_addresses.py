"""Names the addresses that constructs give out, so that a rule for one is addressed by its owner's id."""

import re
from collections import defaultdict
from functools import reduce

from attrs import frozen

from hostspread.provider import Site, is_token, resolved


@frozen
class _Owner:
    site: Site
    part: str
    formerly: str | None
    """The token that the first release gave for this address, if that was another."""


_OWNERS: dict[str, _Owner] = {}
_TOKENS: dict[Site, list[str]] = defaultdict(list)


def own_address(site: Site, token: str, part: str, formerly: str | None = None) -> str:
    """Record that this token is a construct's address, and give it back."""
    if is_token(token) and token not in _OWNERS:
        _OWNERS[token] = _Owner(site, part, formerly)
        _TOKENS[site].append(token)
    return token


def name_of(peer: Site, *, seen_from: Site) -> str:
    """A peer's first name, so that renaming the peer leaves the rules for it where they are."""
    foreign = () if peer.ledger is seen_from.ledger else (peer.ledger.stack_name,)
    return "_".join([*foreign, *peer.first_path])


def peer_names(site: Site, text: str) -> tuple[str, list[str]]:
    """What a rule's address calls a CIDR that holds tokens, and what the first release called it."""
    spelled = name = resolved(site.scope, text)
    earlier = [spelled]
    for token in _candidates(site, text, spelled):
        owner, code = _OWNERS[token], resolved(site.scope, token)[2:-1]
        if code in name:
            own = f"{name_of(owner.site, seen_from=site)}-{owner.part}"
            name = name.replace(f"${{{code}}}", own).replace(code, own)
            if owner.formerly:
                first = resolved(site.scope, owner.formerly)[2:-1]
                spelled, earlier = spelled.replace(code, first), [one.replace(code, first) for one in earlier]
            *former, label = owner.site.labels()
            earlier[:0] = [spelled.replace(f"_v2.{label}", f"_v2.{old}") for old in former]
    if name == spelled:
        return spelled.strip("${}"), []
    return name.strip("${}"), [one.strip("${}") for one in dict.fromkeys(earlier)]


def _candidates(site: Site, text: str, spelled: str) -> list[str]:
    """Our tokens in the text, and those that may be hidden in a call such as `Fn.format`."""
    found = [token for token in _OWNERS if token in text]
    if is_token(reduce(lambda rest, token: rest.replace(token, ""), found, text)):
        labels = tuple(re.findall(r"_v2\.([\w-]+)", spelled))
        for owner, own in _TOKENS.items() if labels else ():
            if owner.ledger is site.ledger and any(one.startswith(owner.labels()[-1]) for one in labels):
                found += own
    return found
