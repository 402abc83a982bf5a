// kidiq has flat priors on its coefficients, and the AR(5) model has normal ones.
data {
  int N, K, has_prior;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  if (has_prior) {
    alpha ~ normal(0, 10);
    beta ~ normal(0, 10);
  }
  sigma ~ cauchy(0, 2.5);
  y ~ normal_id_glm(X, alpha, beta, sigma);
}
