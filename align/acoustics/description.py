"""A model in words."""

from collections import Counter

from align.acoustics.model import Model
from align.features.settings import Features


def describe_features(features: Features) -> str:
    kind = f"HTK's {features.kind}" if features.kind else "lexalign's own mel cepstra, which HCopy cannot compute"
    return (
        f"{kind}; {features.width} every {features.step * 1e3:g} ms, from {features.window / features.rate * 1e3:g} ms "
        f"of {features.rate} Hz audio in {features.channels} channels, {features.low:g} to {features.high:g} Hz"
    )


def describe_model(model: Model) -> dict[str, str]:
    sizes = (model.gaussians.weights > 0).sum(axis=1)
    uses = Counter(column for hmm in model.hmms.values() for column in hmm.columns)
    weights = sum(part.size for part in model.network.weights.values()) if model.network else 0
    others = ", and any other in IPA" if model.attributes else ""
    return {
        "features": describe_features(model.features),
        "phone set": model.phone_set or "none that is known",
        "phones": f"{len(model.hmms)}: {' '.join(sorted(model.hmms))}{others}",
        "states": f"{model.columns}, of which {sum(count > 1 for count in uses.values())} shared",
        "Gaussians": f"{sizes.sum()}, up to {sizes.max()} in a state",
        "network": f"{weights} weights, which score in place of the Gaussians" if weights else "none",
        "keywords": " ".join(model.keywords) or "none",
        "tee models": " ".join(model.tees) or "none",
        "boundary offsets": str(len(model.offsets) or "the usual ones"),
    }
