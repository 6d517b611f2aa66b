# %% [markdown]
# # References
#
# ## What each source gives
#
# **The two papers.** Part I follows [Li et al. (2021)](references.ipynb#li2021),
# [arXiv:2111.12210](https://arxiv.org/abs/2111.12210). Part II follows
# [Lemos et al. (2023)](references.ipynb#lemos2023),
# [arXiv:2202.02306](https://arxiv.org/abs/2202.02306). What this book says of the second paper
# rests on its authors' summary, code and released results, not on the journal's text.
#
# **The old observations.** Mars's positions and oppositions are from
# [Kepler (1609)](references.ipynb#kepler1609), the planets' periods from
# [Kepler (1619)](references.ipynb#kepler1619), and the distances of planets and moons from
# [Newton (1687)](references.ipynb#newton1687). Tycho's sightings were printed by
# [Dreyer (1913)](references.ipynb#dreyer1913) and transcribed by the
# [Tychonides project](references.ipynb#tychonides). All of them reach this book through modern
# transcriptions.
#
# **The ephemeris.** The planets are from DE440, described by
# [Park et al. (2021)](references.ipynb#park2021). The moons are from
# [JPL Horizons](references.ipynb#horizons), in the files of the
# [Swiss Ephemeris](references.ipynb#swisseph).
#
# **The answers that we check against.** The masses are DE440's. The flattening of the giant planets
# is from [Iess et al. (2018)](references.ipynb#iess2018) for Jupiter,
# [Iess et al. (2019)](references.ipynb#iess2019) for Saturn,
# [Jacobson (2014)](references.ipynb#jacobson2014) for Uranus and
# [Jacobson (2009)](references.ipynb#jacobson2009) for Neptune.
#
# **Methods.** Weighing by action and reaction is the idea of
# [Mach (1883)](references.ipynb#mach1883). One of our two search engines is PySR, by
# [Cranmer (2023)](references.ipynb#cranmer2023), and our integrator is tested against IAS15, by
# [Rein and Spiegel (2015)](references.ipynb#rein2015).
#
# ## Bibliography
#
# The entries are kept as BibTeX in `book/references.bib`.
#
# <!-- bibliography -->
