-- Compares the states of collapsed Gibbs sampling with the enumerated posterior of a tiny corpus,
-- whole and in the blocks that threads share. Run it from the project's root.
-- Usage: sgbl scripts/validate/lda_exact.lua [DRAWS]
package.path = "tests/?.lua;" .. package.path
local lda_chain = require("support.lda_chain")

local draws, posterior = tonumber(arg[1] or 300000), lda_chain.posterior()
local by_chance = (posterior:emul(1 - posterior) / (2 * math.pi * draws)):sqrt():sum()
sgbl.threads(1)
for blocks = 1, 3 do
  local visits = lda_chain.visits(blocks, draws, blocks)
  local distance = (visits / draws - posterior):abs():sum() / 2
  local misfit = lda_chain.misfit(visits, posterior)
  local format = "%d blocks: total variation %.4f (by chance %.4f), chi-square %+.1f sd"
  print(format:format(blocks, distance, by_chance, misfit))
  assert(misfit < 4.5, "the chain does not follow the posterior")
end
