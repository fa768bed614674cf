# TIMIT's 61 labels, and the cl, vcl and sil that folding them makes.
silences:
  pauses: [<sil>, sil, "h#", pau, epi]
  closures: [bcl, dcl, gcl, pcl, tcl, kcl, cl, vcl]
sonorants:
  nasals: [m, n, ng, em, en, eng, nx]
  liquids: [l, r, w, y, el]
  vowels:
    front: [iy, ih, ey, eh, ae, ix]
    center: [aa, ao, er, aw, ay, ah, ax, ax-h, axr]
    back: [oy, ow, uh, uw, ux]
obstruents:
  plosives: [b, d, g, p, t, k, dx, q]
  fricatives: [f, v, th, dh, s, z, sh, zh, hh, hv]
  affricates: [ch, jh]
