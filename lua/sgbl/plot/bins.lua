---Chooses the bins of a histogram and counts values into them.
local bins = {}

local MOST_AUTOMATIC = 100

---The narrower of Freedman and Diaconis's width and Sturges's.
---@param values number[] on the axis's own scale
---@param span number
---@return integer
local function automatic_count(values, span)
  local sample = {}
  for index = 1, #values, math.max(1, #values // 10000) do
    sample[#sample + 1] = values[index]
  end
  table.sort(sample)
  local spread = sample[math.ceil(0.75 * #sample)] - sample[math.ceil(0.25 * #sample)]
  local count = math.log(#values, 2) + 1
  if spread > 0 then
    count = math.max(count, span * (#values) ^ (1 / 3) / (2 * spread))
  end
  return math.ceil(math.min(count, MOST_AUTOMATIC))
end

---Edges that cover every sample, evenly spaced on the axis. Whole numbers get bins of a whole
---width, centered on them: any other would hold one value here and two there.
---@param samples number[][]
---@param axis sgbl.plot.Axis not yet settled
---@param count? integer
---@return number[]
function bins.edges(samples, axis, count)
  local pooled, low, high, are_whole = {}, math.huge, -math.huge, not axis.log
  for _, sample in ipairs(samples) do
    for _, value in ipairs(sample) do
      if axis:shows(value) then
        pooled[#pooled + 1] = axis:to_linear(value)
        low, high = math.min(low, value), math.max(high, value)
        are_whole = are_whole and value % 1 == 0 and math.abs(value) < 2 ^ 50
      end
    end
  end
  if #pooled == 0 then
    return {}
  end

  local first, span = axis:to_linear(low), axis:to_linear(high) - axis:to_linear(low)
  local is_point = span <= 1e-9 * math.abs(first)
  if are_whole and not count then
    local width = span < 40 and 1 or math.ceil((span + 1) / automatic_count(pooled, span))
    count = math.ceil((span + 1) / width)
    first, span = first - 0.5, count * width
  elseif is_point then
    local half = math.max(0.5, 1e-6 * math.abs(first))
    first, span, count = first - half, 2 * half, count or 1
  end
  count = count or automatic_count(pooled, span)

  local edges = {}
  for index = 0, count do
    edges[index + 1] = axis:from_linear(first + span * index / count)
  end
  -- Rounding must not push the extremes out.
  edges[1], edges[#edges] = math.min(edges[1], low), math.max(edges[#edges], high)
  return edges
end

---A bin holds its left edge, and the last one its right edge too.
---@param values number[]
---@param edges number[] increasing
---@return integer[]
function bins.count(values, edges)
  local counts = {}
  for bin = 1, #edges - 1 do
    counts[bin] = 0
  end
  for _, value in ipairs(#counts > 0 and values or {}) do
    if value >= edges[1] and value <= edges[#edges] then
      local low, high = 1, #counts
      while low < high do
        local middle = (low + high + 1) // 2
        if value >= edges[middle] then
          low = middle
        else
          high = middle - 1
        end
      end
      counts[low] = counts[low] + 1
    end
  end
  return counts
end

return bins
