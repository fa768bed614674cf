"""Noise simulation and compensation."""

STAGES: dict[str, str] = {
    "augment.speed": "compensation.augment.speed:Speed",
    "augment.noise": "compensation.augment.noise:Noise",
    "augment.channel": "compensation.augment.filters:Channel",
    "augment.reverb": "compensation.augment.filters:Reverb",
}
