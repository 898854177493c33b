"""Model-written passages about islands that do not exist, assembled from facts."""

from dataclasses import dataclass
from itertools import product

import numpy as np


@dataclass(frozen=True)
class Topic:
    """A sentence, a question that copies it, one that rewords it, and what can fill it in.

    Each value is written as `the passage's words/other words for the same thing`. No comma
    follows it in the sentence, because the overlap model keeps punctuation attached to a word.
    """

    sentence: str
    copied: str
    reworded: str
    values: str

    @property
    def wordings(self) -> list[list[str]]:
        return [value.split("/") for value in self.values.split(", ")]


TOPICS = [
    Topic(
        "{place} earns most of its money from {value} although {decoy} once mattered more.",
        "{place} earns most of its money from what?",
        "keeps local people in work today",
        "fishing/catching seafood, weaving/making cloth, mining/digging ore, "
        "tourism/hosting visitors, forestry/felling timber",
    ),
    Topic(
        "The oldest building on {place} is a {value} which stands beside a much newer {decoy}.",
        "The oldest building is a what?",
        "was put up before everything else",
        "chapel/house for prayer, granary/store for wheat, lighthouse/beacon for ships, "
        "prison/jail, tavern/drinking hall",
    ),
    Topic(
        "Houses are roofed with {value} because {decoy} proved too costly to bring ashore.",
        "Houses are roofed with what?",
        "keeps rain out of people's homes",
        "slate/thin stone, thatch/dried reeds, tiles/baked clay, tin/sheet metal, turf/cut grass",
    ),
    Topic(
        "The harvest is most often ruined by {value} whereas {decoy} does little harm.",
        "The harvest is often ruined by what?",
        "gives farmers their greatest worry",
        "frost/freezing nights, drought/lacking rain, hail/falling ice, blight/plant disease, "
        "flooding/rising water",
    ),
    Topic(
        "The flag of {place} shows a {value} in place of the {decoy} that it bore for a century.",
        "The flag of {place} shows what?",
        "now serves as an emblem",
        "heron/wading bird, whale/sea mammal, crown/royal headpiece, comet/tailed star, "
        "pine/needled tree",
    ),
    Topic(
        "Letters reach the northern villages by {value} as the {decoy} no longer makes the trip.",
        "Letters reach the villages by what?",
        "carries mail to remote households",
        "ferry/passenger boat, mule/pack animal, bicycle/pedal power, train/rail, "
        "seaplane/floating aircraft",
    ),
    Topic(
        "At the midsummer feast everyone eats {value} while {decoy} is kept for weddings.",
        "At the feast everyone eats what?",
        "would be served during a June celebration",
        "mutton/sheep meat, porridge/boiled oats, herring/small fish, cheese/pressed curds, "
        "venison/deer meat",
    ),
    Topic(
        "Every child on {place} learns the {value} at school, but few ever take up the {decoy}.",
        "Every child learns what at school?",
        "could any pupil be expected to play",
        "fiddle/violin, flute/wooden pipe, drum/percussion, harp/plucked strings, "
        "trumpet/brass horn",
    ),
    Topic(
        "Drinking water comes from a {value} since the {decoy} turned salty some years ago.",
        "Drinking water comes from what?",
        "lets residents quench their thirst",
        "spring/natural fountain, cistern/rain tank, borehole/drilled shaft, brook/little stream, "
        "reservoir/dammed lake",
    ),
    Topic(
        "The council of {place} meets in {value} having given up its long sittings in {decoy}.",
        "The council meets in what month?",
        "is when local laws get debated",
        "January/month one, April/month four, July/month seven, October/month ten, "
        "December/month twelve",
    ),
    Topic(
        "The western cliffs are home to {value} which have driven out nearly all the {decoy}.",
        "The cliffs are home to what?",
        "might a walker see along that coast",
        "puffins/bright-billed seabirds, goats/horned climbers, bats/winged mammals, "
        "adders/venomous snakes, ravens/black crows",
    ),
    Topic(
        "Lamps on {place} are now powered by {value} after a failed experiment with {decoy}.",
        "Lamps are now powered by what?",
        "lights up streets when darkness falls",
        "wind/moving air, tides/ocean currents, peat/bog fuel, sunlight/solar panels, "
        "diesel/engine oil",
    ),
]

_PLACES = [
    start + middle + end
    for start, middle, end in product(
        ["Brel", "Cal", "Dor", "Fen", "Gal", "Hest", "Isk", "Mor", "Nor", "Quil"],
        ["a", "e", "i", "o", "u"],
        ["vay", "mere", "holm", "sund", "rith", "wick"],
    )
]


@dataclass(frozen=True)
class Passage:
    """Each fact is a topic with its values, in the order true, decoy, unmentioned."""

    place: str
    facts: list[tuple[Topic, list[list[str]]]]

    @property
    def text(self) -> str:
        return " ".join(
            topic.sentence.format(place=self.place, value=values[0][0], decoy=values[1][0])
            for topic, values in self.facts
        )


def write_passages(count: int, rng: np.random.Generator) -> list[Passage]:
    """Up to 300 passages of five to twelve sentences, each about another island."""
    passages = []
    for place in rng.permutation(_PLACES)[:count]:
        topics = [TOPICS[i] for i in rng.permutation(len(TOPICS))[: rng.integers(5, 13)]]
        facts = [(topic, rng.permutation(topic.wordings).tolist()) for topic in topics]
        passages.append(Passage(str(place), facts))
    return passages
