-- Design matrices against R's model.matrix: names, order and values, on the rows of the fit and on
-- new ones. The formulas are a written list and 200 random ones. Columns that R's lm finds aliased
-- must be the ones that are dropped.
--
--   sgbl scripts/validate/formula_designs.lua
local WRITTEN = [[
x; 1; x + z; x * z; x:z; z:x + x; 0 + x; x - 1; -1 + x + z; 0 + x + 1; x + z - x; x + x; f; 0 + f
f + g; 0 + f + g; f * g; 0 + f * g; f:g; 0 + f:g; f + f:g; g + f:g; f:g + g:h; f * g * h; f * x
x * f; x:f; x + x:f; f + x:f; 0 + x:f; 0 + x + f; 0 + x * f; 0 + x:f + g; f:g:x; f * g * x; f / g
f / x; f / g / h; (f + g) / x; f / (g + x); g %in% f; f + g %in% f; (x + z) %in% f; (x + z + f)^2
(f + g + h)^3; (x + f)^2 - x:f; (f + g + h)^2 - f:g; f * g - f; f * g * h - f:g:h
(x + z) * (f + g); (x + z):(f + g); x * z * f - x:z:f; .; . - id - x; (. - id - h - town)^2
log(z); sqrt(z) + exp(x); log(z, 2) + log10(z + 1); log1p(z):f; abs(x) + sign(x) + round(x, 1)
I(x^2) + x; I(x * z); I(x/z) + I(-x); I((x + 1)^2 - 2 * z); I(k %% 2) + I(k %/% 2)
I(-x^2) + I(2^-x); I(x > 0); 0 + I(x > 0); I(x > 0 & z < 2) * z; I(f == "b") + I(g != "u")
I(!flag); I(k %in% c(1, 10)); I(f %in% c("a", "c")); flag; flag * x; 0 + flag:x; as.numeric(flag)
pmin(x, 0) + pmax(z, 1); ifelse(x > 0, z, 0); ifelse(x > 0, "up", "down")
is.na(gaps) + ifelse(is.na(gaps), 0, gaps); scale(x); scale(x) * f; scale(z, scale = FALSE)
scale(z, center = FALSE); scale(z, center = 2, scale = 3); scale(gaps); poly(x, 1); poly(x, 3)
poly(x, 2) * f; poly(x, 2):poly(z, 2); poly(z, degree = 3, raw = TRUE); factor(k)
as.factor(k) * x; factor(k):f; factor(k / 4); factor(f, levels = c("c", "a", "b"))
factor(k, labels = c("p", "q", "r", "s")); relevel(factor(f), ref = "b")
relevel(factor(k), "10"); ordered(k); 0 + ordered(k); ordered(k) * x; ordered(id %% 7)
f:ordered(k); factor(k, ordered = TRUE); interaction(f, g); cut(x, c(-Inf, -0.5, 0.5, Inf))
cut(z, c(0, 1, 2, 100), right = FALSE); `my x`; `my x` * f; log(`my x`); town; town * x; gaps + f
gaps * rare; x + offset(z); x + I(2 * x); f + copy; f * rare; x + z + I(x + z) + k; 0 + f + copy
factor(id %% 40) + x]]

local R_CODE = [[
folder <- commandArgs(TRUE)[1]
invisible(icuSetCollate(locale = "en_US"))
read <- function(name)
  read.csv(file.path(folder, name), check.names = FALSE, stringsAsFactors = TRUE)
old <- read("old.csv"); new <- read("new.csv")
formulas <- readLines(file.path(folder, "formulas"))
for (i in seq_along(formulas)) {
  fit <- lm(as.formula(formulas[i]), old)
  terms <- delete.response(terms(fit))
  fresh <- model.matrix(terms, model.frame(terms, new, xlev = fit$xlevels), fit$contrasts)
  X <- rbind(model.matrix(fit), fresh)[, !is.na(coef(fit)), drop = FALSE]
  writeLines(c(colnames(X), "", sprintf("%.17g", t(X))), file.path(folder, i))
}
]]

local ROWS, NEW_ROWS, RANDOM = 400, 12, 200
local rng = sgbl.rng(1)

---@param list any[]
---@return any
local function any_of(list)
  return list[rng:integer(1, #list)]
end

---@param depth integer
---@return string
local function random_terms(depth)
  if depth == 0 or rng:uniform() < 0.2 then
    return any_of({ "x", "z", "f", "g", "h", "flag" })
  end
  local sign = any_of({ " + ", " + ", ":", " * ", " / ", " %in% " })
  return ("(%s%s%s)%s"):format(
    random_terms(depth - 1),
    sign,
    random_terms(depth - 1),
    any_of({ "", "", "^2" })
  )
end

local formulas, records = {}, {}
for text in WRITTEN:gmatch("[^;\n]+") do
  formulas[#formulas + 1] = "y ~ " .. text:gsub("^ ", "")
end
for _ = 1, RANDOM do
  local ending = any_of({ "", "", " - 1", " + k - " .. random_terms(1) })
  formulas[#formulas + 1] = "y ~ " .. random_terms(3) .. ending
end
for id = 1, ROWS + NEW_ROWS do
  local f, has_gap = any_of({ "b", "a", "c" }), id % 9 == 0 and id <= ROWS
  local row = { y = rng:normal(), x = rng:normal(), z = rng:exponential(1) + 0.1, id = id, f = f }
  row.g, row.h, row.k = any_of({ "v", "u" }), any_of({ "r", "q", "p" }), any_of({ 1, 2, 10, 33 })
  row.flag, row.gaps = any_of({ "TRUE", "FALSE" }), not has_gap and rng:normal() or nil
  row.town, row["my x"] =
    any_of({ "Oslo", "bergen", "oslo", "Ål", "_x", "9", "10" }), rng:uniform()
  row.copy, row.rare = f:upper(), has_gap and f == "a" and "only" or any_of({ "m", "n" })
  records[id] = row
end

local folder = os.tmpname()
os.remove(folder)
sgbl.fs.make_directories(folder)
for name, range in pairs({ old = { 1, ROWS }, new = { ROWS + 1, ROWS + NEW_ROWS } }) do
  local path = ("%s/%s.csv"):format(folder, name)
  sgbl.save(path, table.move(records, range[1], range[2], 1, {}))
  sgbl.fs.write(path, (sgbl.fs.read_text(path):gsub('"', "")))
end
sgbl.fs.write(folder .. "/formulas", table.concat(formulas, "\n") .. "\n")
sgbl.fs.write(folder .. "/designs.R", R_CODE)
assert(os.execute(("Rscript %s/designs.R %s"):format(folder, folder)), "R is needed")

local old = sgbl.load(folder .. "/old.csv", { text = { "town" } })
local new = sgbl.load(folder .. "/new.csv", { like = old })

---@param formula string
---@param answer string R's
---@return string? fault
local function compare(formula, answer)
  local names, numbers = answer:match("^(.-)\n\n(.*)$")
  local model = sgbl.models.regression(formula, { data = old })
  if table.concat(model.predictors, "\n") ~= names then
    return ("%s, where R has %s"):format(table.concat(model.predictors, " "), names:gsub("\n", " "))
  end
  local ours, theirs = sgbl.concat({ model:design(), model:design(new) }), {}
  for number in numbers:gmatch("%S+") do
    theirs[#theirs + 1] = tonumber(number)
  end
  ours = ours:to("double"):set_labels({}):flatten()
  local gap = #ours == #theirs and (ours - theirs):norm("max") or math.huge
  return not (gap < 1e-10) and ("values differ by %g"):format(gap) or nil
end

local faults = 0
for number, formula in ipairs(formulas) do
  local is_run, fault = pcall(compare, formula, sgbl.fs.read_text(folder .. "/" .. number))
  if fault or not is_run then
    faults = faults + 1
    print(formula .. ": " .. tostring(fault))
  end
end
os.execute("rm -r " .. folder)
print(
  ("%d of %d formulas agree: %s"):format(
    #formulas - faults,
    #formulas,
    faults == 0 and "passed" or "FAILED"
  )
)
os.exit(faults == 0)
