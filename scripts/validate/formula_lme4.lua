-- Default fits against lme4's, on its own data sets. A fixed effect must be within half of lme4's
-- standard error (of the posterior's sd, if that is larger), and lme4's sds within the central 95%.
--
--   sgbl scripts/validate/formula_lme4.lua [DATA_SET...]
local CASES = {
  { "sleepstudy", "Reaction ~ Days + (Days | Subject)" },
  { "cbpp", "cbind(incidence, size - incidence) ~ period + (1 | herd)", family = "binomial" },
  { "Pastes", "strength ~ (1 | batch / cask)" },
  { "grouseticks", "TICKS ~ YEAR + scale(HEIGHT) + (1 | BROOD) + (1 | INDEX)", family = "poisson" },
  { "InstEval", "y ~ service + (1 | s) + (1 | d) + (1 | dept)" },
}

local R_CODE = [[
suppressMessages(library(lme4))
given <- commandArgs(TRUE)
data <- get(given[2])
writeLines(names(Filter(is.factor, data)), file.path(given[1], "factors"))
write.csv(data, file.path(given[1], "data.csv"), row.names = FALSE)
seconds <- system.time(fit <- if (given[4] == "gaussian") lmer(given[3], data) else
  glmer(given[3], data, family = given[4]))
fixed <- coef(summary(fit))
spread <- as.data.frame(VarCorr(fit))
group <- sub("^(.*):(.*)$", "\\2:\\1", spread$grp)
names <- c(paste0("b_", rownames(fixed)), ifelse(group == "Residual", "sigma", ifelse(
  is.na(spread$var2), paste0("sd_", group, "__", spread$var1),
  paste0("cor_", group, "__", spread$var1, "__", spread$var2))))
write.csv(data.frame(name = gsub("[()]", "", names), value = c(fixed[, 1], spread$sdcor),
  stderr = c(fixed[, 2], NA * spread$sdcor), seconds = sum(seconds[1:2])),
  file.path(given[1], "fit.csv"), row.names = FALSE)
]]

local folder = os.tmpname()
os.remove(folder)
sgbl.fs.make_directories(folder)
sgbl.fs.write(folder .. "/fit.R", R_CODE)

---@param case table
---@return boolean has_passed
local function compare(case)
  local family = case.family or "gaussian"
  local command = ("Rscript %s/fit.R %s %s '%s' %s"):format(
    folder,
    folder,
    case[1],
    case[2],
    family
  )
  assert(os.execute(command), "R with its package lme4 is needed")
  local factors = sgbl.load(folder .. "/factors", { format = "words" })
  local data = sgbl.load(folder .. "/data.csv", { text = factors })
  local theirs = sgbl.load(folder .. "/fit.csv")
  local start = os.clock()
  local model = sgbl.models.regression(case[2], { data = data, family = family })
  local draws = sgbl.sample(model, { seed = 1 })
  local title = "%s: %s, %.1f CPU s (lme4: %.1f)"
  print(title:format(case[1], draws.method, os.clock() - start, theirs:column("seconds")[1]))
  local has_passed = #draws.warnings == 0
  for row, code in ipairs(theirs:column("name"):totable()) do
    local name, value = theirs:levels("name")[code], theirs:column("value")[row]
    local ours, stderr = draws:get(name), theirs:column("stderr")[row]
    local is_close = value > ours:quantile(0.025) and value < ours:quantile(0.975)
    if stderr == stderr then
      is_close = math.abs(ours:mean() - value) < math.max(stderr, ours:sd()) / 2
    end
    local line = "  %-30s %9.4f (%.4f), lme4 %9.4f (%.4f)%s"
    print(line:format(name, ours:mean(), ours:sd(), value, stderr, is_close and "" or " DIFFERS"))
    has_passed = has_passed and is_close
  end
  return has_passed
end

local passed, wanted = true, table.concat(arg, " ")
for _, case in ipairs(CASES) do
  if wanted == "" or wanted:find(case[1], 1, true) then
    passed = compare(case) and passed
  end
end
os.execute("rm -r " .. folder)
print(passed and "passed" or "FAILED")
os.exit(passed)
