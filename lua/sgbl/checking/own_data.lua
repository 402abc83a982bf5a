---Refuses a model that the draws do not follow, as one of other data. Over its own posterior, the
---gradient of a model's log density has a mean of 0.
local array = require("sgbl.array")
local check = require("sgbl.check")
local contents = require("sgbl.draws.class").contents
local pick = require("sgbl.draws.pick")
local spikes = require("sgbl.model.spikes")
local standing = require("sgbl.draws.standing")

local PROBED_DRAWS = 100

---In sds of the gradient, and so about in posterior sds: 10 standard errors of independent draws.
local LARGEST_MEAN = 1

local OTHER_DATA = "the draws do not follow this model: its posterior of %s lies elsewhere. Give "
  .. "the model and data that made them; Draws:log_likelihood scores new rows"

---@param subject sgbl.Subject
return function(subject)
  local model = subject.is_given and subject.source and subject.source.whole
  if not model or standing.flaw((contents(subject.draws))) or spikes.are_in(model) then
    return
  end
  local points = subject:points(pick.spaced_rows(subject.draws, PROBED_DRAWS))
  local gradients = array.zeros(points.rows, points.cols)
  for draw = 1, points.rows do
    gradients[draw] = select(2, model:log_density(points[draw]))
  end
  local by_column = { over = "rows" }
  local is_off = gradients:mean(by_column):abs():gt(LARGEST_MEAN * gradients:sd(by_column))
  if is_off:any() then
    check.fail(subject.caller, OTHER_DATA, model.names[is_off:flatten():argmax()])
  end
end
