# ARPAbet, grouped after Dekel, Keshet & Singer (2004), with ah, hh and the reduced vowels added.
sonorants:
  nasals: [m, n, ng]
  liquids: [l, r, w, y]
  vowels:
    front: [iy, ih, ey, eh, ae, ix]
    center: [aa, ao, er, aw, ay, ah, ax, axr]
    back: [oy, ow, uh, uw]
obstruents:
  plosives: [b, d, g, p, t, k]
  fricatives: [f, v, th, dh, s, z, sh, zh, hh]
  affricates: [ch, jh]
