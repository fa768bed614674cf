"""TIMIT's phone foldings, after Lee & Hon (1989). A phone left out stays as it is; None drops it."""

TIMIT_61_TO_48: dict[str, str | None] = {
    "q": None,
    "ax-h": "ax",
    "axr": "er",
    "em": "m",
    "eng": "ng",
    "hv": "hh",
    "nx": "n",
    "ux": "uw",
    **dict.fromkeys(["bcl", "dcl", "gcl"], "vcl"),
    **dict.fromkeys(["pcl", "tcl", "kcl"], "cl"),
    **dict.fromkeys(["h#", "pau"], "sil"),
}

TIMIT_48_TO_39: dict[str, str | None] = {
    "ao": "aa",
    "ax": "ah",
    "ix": "ih",
    "el": "l",
    "en": "n",
    "zh": "sh",
    **dict.fromkeys(["cl", "vcl", "epi"], "sil"),
}

# This takes the 48 phones too, so a 48-phone hypothesis can meet a 61-phone reference.
TIMIT_61_TO_39: dict[str, str | None] = TIMIT_48_TO_39 | {
    phone: target and TIMIT_48_TO_39.get(target, target) for phone, target in TIMIT_61_TO_48.items()
}

FOLDINGS = {"timit48": TIMIT_61_TO_48, "timit39": TIMIT_61_TO_39}
