# %% [markdown]
# # The k2n package
#
# These are the functions and classes that are meant to be called, from the docstrings of the
# version that built the book. The chapters also open up the steps behind them, which may change
# from one version to the next.

# %% tags=["parameters"]
# None of these has any effect on this page.
seed = 0
engine = "exhaustive"
data = ""

# %%
from k2n.publish.api import describe
from k2n.publish.page import say

# %% [markdown]
# ## The verbs
#
# Most uses need only `k2n.discover`, `k2n.fit` and `k2n.ephemeris`, which do the work of the
# commands of the same names, `k2n.load` and `k2n.find_hidden_body`.
# Bad input raises `k2n.InputError`.

# %%
say(describe("k2n.discovery.discover.discover"))
say(describe("k2n.tabular.fit.fit"))
say(describe("k2n.data.export.ephemeris"))
say(describe("k2n.saved.load"))
say(describe("k2n.perturbations.hidden_search.find_hidden_body"))

# %% [markdown]
# ## What they return
#
# `k2n.discover` returns a `Discovery`, or for a sky table a `SkyDiscovery`. Both have all that is
# listed under `Findings`.

# %%
say(describe("k2n.discovery.findings.Findings"))
say(describe("k2n.discovery.result.Discovery"))
say(describe("k2n.discovery.sky.SkyDiscovery"))
say(describe("k2n.tabular.result.Fit"))
say(describe("k2n.saved.SavedResult"))
say(describe("k2n.perturbations.hidden_search.HiddenBody"))

# %% [markdown]
# ## The formula search: `k2n.symbolic`

# %%
say(describe("k2n.symbolic.regression.search"))
say(describe("k2n.symbolic.front.Front"))
say(describe("k2n.symbolic.front.Entry"))
say(describe("k2n.symbolic.pysr_settings.pysr_options"))

# %% [markdown]
# ## Your own network: `k2n.graphnet.recipes`

# %%
say(describe("k2n.graphnet.recipes.Recipe"))

# %% [markdown]
# ## The bundled ephemeris: `k2n.data.bundled`

# %%
say(describe("k2n.data.bundled.at"))
say(describe("k2n.data.bundled.seconds"))
say(describe("k2n.data.trajectories.Trajectories"))

# %% [markdown]
# ## Simulated worlds: `k2n.pipeline.controls`

# %%
say(describe("k2n.pipeline.controls.Case"))
say(describe("k2n.pipeline.controls.run_case"))

# %% [markdown]
# ## Writing a chapter: `k2n.publish.page`
#
# `canvas` is in `k2n.figures.style`, and `cached` in `k2n.pipeline.cache`.

# %%
say(describe("k2n.publish.page.say"))
say(describe("k2n.publish.page.show"))
say(describe("k2n.publish.page.table"))
say(describe("k2n.publish.page.show_source"))
say(describe("k2n.publish.page.claim"))
say(describe("k2n.figures.style.canvas"))
say(describe("k2n.pipeline.cache.cached"))
