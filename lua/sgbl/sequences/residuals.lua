---Corrects the couplings by what the model leaves unexplained in an alignment.
---
---A hundred hidden units cannot give every pair of sites couplings of its own, and the penalty
---shrinks those that they do give. Let r be a site's letter less its chances given the other sites,
---and V its covariance. If the couplings of two sites are J in the model and J + D in the data, the
---covariance of their r is V (D - J) V, to first order. That is solved for D, under a normal prior.
local arrays = require("sgbl.array")
local couplings = require("sgbl.sequences.couplings")

---The precision of that prior, for each coupling.
local PRECISION = 60

local TRANSPOSED, BY_ROWS = { transpose_a = true }, { transpose_b = true }

---@param rbm sgbl.Rbm
---@param some sgbl.WeightedSequences
---@param effective number of the sequences in the whole alignment
---@return fun(site: integer, blocks: sgbl.Array) correct changes a site's couplings with later ones
return function(rbm, some, effective)
  local letters, chances_of = rbm.categories, couplings.conditionals(rbm, some)
  local ridge = PRECISION / math.min(effective, some.codes.rows)
  local roots, indicators = some.shares:sqrt():as_column(), arrays.eye(letters)

  -- Along the axes of each site's V, the equation has one unknown at a time.
  local axes, variances = {}, {}
  local turned = arrays.zeros(rbm.visible * letters, some.codes.rows, { storage = "float" })
  for site = 1, rbm.visible do
    local residuals = (indicators:take(some.codes:column(site)) - chances_of(site)):emul(roots)
    local covariance = arrays.product(residuals, residuals, TRANSPOSED)
    variances[site], axes[site] = ((covariance + covariance:t()) / 2):eigh()
    turned:slice((site - 1) * letters + 1, site * letters):assign((residuals * axes[site]):t())
  end

  return function(site, blocks)
    local own = turned:slice((site - 1) * letters + 1, site * letters)
    local later = turned:slice(site * letters + 1, turned.rows)
    local covariances = arrays.product(later, own, BY_ROWS):to("double")
    for index = 1, rbm.visible - site do
      local block, other = blocks[index], site + index
      local products = variances[site]:outer(variances[other])
      local found = covariances:slice((index - 1) * letters + 1, index * letters):t()
      local expected = arrays.product(axes[site], block * axes[other], TRANSPOSED):emul(products)
      local change = (found + expected):ediv(products + ridge)
      block:add_scaled(1, axes[site] * arrays.product(change, axes[other], BY_ROWS))
    end
  end
end
