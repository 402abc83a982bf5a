-- Default NUTS against four reference posteriors: every mean within 4 combined standard errors, and
-- every sd within 10%.
--
--   sgbl scripts/validate/posteriordb.lua DATA_FOLDER [SEED]
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local models = require("reference_models")

local folder = assert(arg[1], "give the folder that holds posteriordb/")
local seed = tonumber(arg[2]) or 1

local passed = true
for _, name in ipairs({ "eight_schools", "kidiq", "arK", "mixture" }) do
  local reference =
    sgbl.load(("%s/posteriordb/%s.reference.csv"):format(folder, models.POSTERIORDB[name]))
  local draws = sgbl.sample(models[name](folder), { seed = seed })
  local summary, worst_mean, worst_sd = draws:summary(), 0, 0
  for row, code in ipairs(reference:column("parameter")) do
    local ours = summary[reference:levels("parameter")[code]]
    local error = math.sqrt(ours.mcse ^ 2 + reference:column("mcse_mean")[row] ^ 2)
    local mean_gap = math.abs(ours.mean - reference:column("mean")[row]) / error
    local sd_gap = math.abs(ours.sd / reference:column("sd")[row] - 1)
    worst_mean, worst_sd = math.max(worst_mean, mean_gap), math.max(worst_sd, sd_gap)
    passed = passed and mean_gap < 4 and sd_gap < 0.1
  end
  local line = "%-14s worst mean %.2f standard errors off, worst sd %.1f%% off, %d divergences"
  print(line:format(name, worst_mean, 100 * worst_sd, draws.divergences))
end
print(passed and "passed" or "FAILED")
os.exit(passed)
