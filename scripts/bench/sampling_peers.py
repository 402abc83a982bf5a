"""NumPyro's and JAX's side of sampling.py. Run by itself, it summarizes eight schools."""

import sys
import time

import jax
import jax.numpy as jnp
import numpy
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS, init_to_value
from sampling_data import a9a_laplace, lagged_arK, read_a9a, read_posteriordb, run_sizes

numpyro.set_host_device_count(4)


# Each of these returns a model, and the options that suit NUTS best on it.
def eight_schools(folder):
    data = read_posteriordb(folder, "eight_schools")

    def model():
        mu = numpyro.sample("mu", dist.Normal(0, 5))
        tau = numpyro.sample("tau", dist.HalfCauchy(5))
        z = numpyro.sample("z", dist.Normal(0, 1).expand([8]))
        theta = numpyro.deterministic("theta", mu + tau * z)
        numpyro.sample("y", dist.Normal(theta, data["sigma"]), obs=data["y"])

    return model, {}


def kidiq(folder):
    data = read_posteriordb(folder, "kidiq")

    def model():
        beta = numpyro.sample("beta", dist.ImproperUniform(dist.constraints.real, (), (2,)))
        sigma = numpyro.sample("sigma", dist.HalfCauchy(2.5))
        mean = beta[0] + beta[1] * data["mom_iq"]
        numpyro.sample("y", dist.Normal(mean, sigma), obs=data["kid_score"])

    return model, {"dense_mass": True}


def arK(folder):
    lagged, y = lagged_arK(read_posteriordb(folder, "arK"))

    def model():
        alpha = numpyro.sample("alpha", dist.Normal(0, 10))
        beta = numpyro.sample("beta", dist.Normal(0, 10).expand([5]))
        sigma = numpyro.sample("sigma", dist.HalfCauchy(2.5))
        numpyro.sample("y", dist.Normal(alpha + lagged @ beta, sigma), obs=y)

    return model, {"dense_mass": True}


def mixture(folder):
    y = read_posteriordb(folder, "mixture")["y"]

    def model():
        mu = numpyro.sample("mu", dist.ImproperUniform(dist.constraints.ordered_vector, (), (2,)))
        numpyro.factor("mu_prior", dist.Normal(0, 2).log_prob(mu).sum())
        sigma = numpyro.sample("sigma", dist.HalfNormal(2).expand([2]))
        theta = numpyro.sample("theta", dist.Beta(5, 5))
        first = jnp.log(theta) + dist.Normal(mu[0], sigma[0]).log_prob(y)
        second = jnp.log1p(-theta) + dist.Normal(mu[1], sigma[1]).log_prob(y)
        numpyro.factor("y", jnp.logaddexp(first, second).sum())

    return model, {"dense_mass": True}


def a9a(folder):
    """NumPyro's own warm-up takes minutes here, so it is given the mode and its curvature free."""
    X, y = read_a9a(folder)
    mode, covariance = a9a_laplace(folder)

    def model():
        beta = numpyro.sample("beta", dist.Normal(0, 1).expand([123]))
        numpyro.sample("y", dist.Bernoulli(logits=jnp.dot(X, beta)), obs=y)

    return model, {
        "dense_mass": True,
        "inverse_mass_matrix": jnp.array(covariance),
        "adapt_mass_matrix": False,
        "init_strategy": init_to_value(values={"beta": jnp.array(mode)}),
    }


def timed(compiled, keys):
    start = time.perf_counter()
    result = jax.block_until_ready(compiled(keys))
    return result, time.perf_counter() - start


def nuts(folder, name):
    """Compiles whole chains, and returns a function from a seed to the draws and their seconds."""
    model, options = globals()[name](folder)
    chains, warmup, length = run_sizes(name)

    def chain(key):
        kernel = NUTS(model, **options)
        run = MCMC(kernel, num_warmup=warmup, num_samples=length, progress_bar=False)
        run.run(key)
        return run.get_samples()

    def keys(seed):
        return jax.random.split(jax.random.PRNGKey(seed), chains)

    compiled = jax.pmap(chain).lower(keys(0)).compile()

    def measure(seed):
        draws, seconds = timed(compiled, keys(seed))
        return numpy.concatenate([x.reshape(chains, length, -1) for x in draws.values()], 2), seconds

    return measure


def sgld(folder):
    """A scan in float32, with the gradient by hand and random numbers drawn a block at a time."""
    X, y = map(jnp.array, read_a9a(folder))
    blocks, block, step = 100, 1000, 0.1 / len(y)

    def update(beta, randomness):
        rows, noise = randomness
        batch = X[rows]
        gradient = len(y) / 100 * ((y[rows] - jax.nn.sigmoid(batch @ beta)) @ batch) - beta
        return beta + step / 2 * gradient + step**0.5 * noise, None

    def run_block(beta, key):
        first, second = jax.random.split(key)
        rows = jax.random.randint(first, (block, 100), 0, len(y))
        return jax.lax.scan(update, beta, (rows, jax.random.normal(second, (block, 123))))

    def keys(seed):
        return jax.random.split(jax.random.PRNGKey(seed), blocks)

    run = jax.jit(lambda all_keys: jax.lax.scan(run_block, jnp.zeros(123), all_keys)[0])
    compiled = run.lower(keys(0)).compile()

    def measure(seed):
        beta, seconds = timed(compiled, keys(seed))
        scores = X @ beta
        return blocks * block / seconds, float(jnp.sum(y * scores - jnp.logaddexp(0, scores)))

    return measure


def summarize_eight_schools(folder):
    """Of NumPyro's three ways to run chains, "parallel" is the quickest to a summary."""
    model, _ = eight_schools(folder)
    settings = {"num_chains": 4, "chain_method": "parallel", "progress_bar": False}
    run = MCMC(NUTS(model), num_warmup=1000, num_samples=1000, **settings)
    run.run(jax.random.PRNGKey(1))
    run.print_summary()


if __name__ == "__main__":
    summarize_eight_schools(sys.argv[1])
