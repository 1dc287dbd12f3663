"""Impulse responses of simulated rooms, from small offices to halls, by the image-source method."""

import numpy as np
import pyroomacoustics

from align.arrays import Floats

_MICROPHONES = 4  # in each room
_MOST_REFLECTIONS = 50
_CLEARANCE = 0.3  # metres from any wall


def simulated_rooms(count: int, rate: int) -> list[Floats]:
    """Each starts at its direct sound, from a talker 0.3 to 4 m away, and dies away in 0.2 to 0.8 s."""
    random, responses = np.random.default_rng(15), list[Floats]()
    while len(responses) < count:
        size, seconds = random.uniform((3, 2.6, 2.3), (10, 8, 3.8)), random.uniform(0.2, 0.8)
        absorption, order = pyroomacoustics.inverse_sabine(seconds, size)
        walls = {
            wall: float(np.clip(absorption * random.lognormal(0, 0.3), 0.02, 0.95))
            for wall in ("east", "west", "north", "south", "ceiling", "floor")
        }
        room = pyroomacoustics.ShoeBox(
            size, rate, materials=pyroomacoustics.make_materials(**walls), max_order=min(order, _MOST_REFLECTIONS)
        )
        talker, *places = random.uniform((_CLEARANCE, _CLEARANCE, 0.7), (*size[:2] - _CLEARANCE, 1.8), (200, 3))
        distances = np.linalg.norm(places - talker, axis=1)
        chosen = [np.abs(distances - wanted).argmin() for wanted in random.uniform(0.3, 4, _MICROPHONES)]
        room.add_source(talker).add_microphone_array(np.array(places)[chosen].T).compute_rir()
        delay = pyroomacoustics.constants.get("frac_delay_length") // 2
        for [response], distance in zip(room.rir, distances[chosen], strict=True):
            direct = delay + round(distance / room.c * rate)
            responses.append(response[direct - 2 :][: int(seconds * rate)].astype(np.float32))
    return responses
