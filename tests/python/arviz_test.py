import arviz as az
import numpy as np
import pytest

import sgbl


@pytest.fixture(scope="module")
def draws():
    rng = np.random.default_rng(1)
    towns, x = rng.integers(12, size=60), rng.normal(size=60)
    names = np.array(["Åre", "a/b", "c, d", *"efghijklm"])[towns]
    y = towns / 4 + x + rng.normal(size=60)
    y[4] = np.nan
    model = sgbl.models.regression("y ~ x + (1 | town)", data={"y": y, "x": x, "town": names})
    return sgbl.sample(model, seed=1)


def test_arviz_finds_our_summary_and_loo_in_the_file(draws):
    sgbl.save("fit.nc", draws)
    tree = az.from_netcdf("fit.nc")
    theirs, ours = az.summary(tree, round_to="none"), draws.summary()
    assert theirs.loc["b_x", "mean"] == pytest.approx(ours["b_x"].mean)
    assert theirs.loc["b_x", "ess_bulk"] == pytest.approx(ours["b_x"].ess_bulk)
    effect = tree.posterior["r_town"].sel(town="c, d", town__coefficient="Intercept")
    assert float(effect.mean()) == pytest.approx(draws.mean("r_town[c, d,Intercept]"))
    assert tree.sample_stats["diverging"].dtype == bool
    assert 5 not in tree.observed_data["row"]
    assert az.loo(tree).elpd == pytest.approx(draws.loo().elpd, abs=0.05)
    az.plot_ppc_dist(tree, num_samples=3, backend="matplotlib").savefig("check.svg")


def test_the_tree_is_the_files(draws):
    sgbl.save("fit.nc", draws)
    stored, made = az.from_netcdf("fit.nc"), draws.to_arviz()
    assert set(made.children) == set(stored.children)
    for name in made.children:
        assert made[name].to_dataset().equals(stored[name].to_dataset()), name
