---Ranks items from likes alone, by the weighted alternating least squares of Hu, Koren and
---Volinsky: a liked pair should score 1, and every pair, with a small weight, 0.
local array = require("sgbl.array")
local entries = require("sgbl.native.lda").entries
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local WEIGHT_OF_ANY_PAIR, START_SD = 0.2, 0.1

---A ridge removes the directions whose singular values it exceeds, so it is set as a share of the
---largest that random likes would have. Below 0.5, it can never remove them all.
local RIDGE_SHARE = 0.35

---An item's bias is this times its share of the users. It orders the list of a user whom the
---factors say nothing about.
local POPULARITY_WEIGHT = 0.01

---@class (private) sgbl.LikesSide
---@field partners sgbl.Array the other side's code for each like, row by row
---@field counts sgbl.Array the likes of each row

---@class (private) sgbl.Als: sgbl.Stateful
---@field by_user sgbl.LikesSide
---@field by_item sgbl.LikesSide
---@field ridge number
---@field users sgbl.Array factors
---@field items sgbl.Array
local Als = { stride = 1 }
Als.__index = Als

---@param likes sgbl.Array sparse
---@return sgbl.LikesSide
local function side_of(likes)
  return { partners = select(2, entries(likes)), counts = likes:sum({ over = "columns" }) }
end

---@param likes sgbl.Array users x items, sparse
---@param rank integer
---@param seed sgbl.Seed
---@return sgbl.Als
function Als.new(likes, rank, seed)
  local count = likes:sum()
  return setmetatable({
    by_user = side_of(likes),
    by_item = side_of(likes:t()),
    ridge = RIDGE_SHARE * (math.sqrt(count / likes.rows) + math.sqrt(count / likes.cols)),
    users = array.zeros(likes.rows, rank),
    items = START_SD * new_rng(seeds.child(seed, "als")):normal(likes.cols, rank),
  }, Als)
end

---The best factors of one side, given those of the other.
---@param side sgbl.LikesSide
---@param others sgbl.Array
---@return sgbl.Array
function Als:solve(side, others)
  local shared = WEIGHT_OF_ANY_PAIR * (others:t() * others) + self.ridge * array.eye(others.cols)
  local factors, last = array.zeros(#side.counts, others.cols), 0
  for row, count in ipairs(side.counts) do
    if count > 0 then
      local liked = others:take(side.partners:slice(last + 1, last + count))
      local curvature = array.product(liked, liked, { transpose_a = true }):add_scaled(1, shared)
      factors[row], last = curvature:solve(liked:sum({ over = "rows" })), last + count
    end
  end
  return factors
end

---Does one epoch, since that is the stride.
function Als:advance_to()
  if self.items.cols > 0 then
    local users = self:solve(self.by_user, self.items)
    self.users, self.items = users, self:solve(self.by_item, users)
  end
end

---@return table
function Als:state()
  return { users = self.users, items = self.items }
end

---@param state table
function Als:restore(state)
  self.users:assign(state.users)
  self.items:assign(state.items)
end

---@return sgbl.FactorDraw[]
function Als:current_draws()
  local function rows(biases, factors)
    return array.concat({ biases:as_column(), factors }, { over = "columns" }):to("float")
  end
  local count, FLOAT = self.users.rows, { storage = "float" }
  local draw = {
    users = rows(array.zeros(count), self.users),
    items = rows(self.by_item.counts * (POPULARITY_WEIGHT / count), self.items),
    user_prior = array.zeros(2, 1 + self.items.cols, FLOAT),
    item_prior = array.zeros(2, 1 + self.items.cols, FLOAT),
    noise_sds = array.zeros(1 + count):to("float"),
  }
  return { draw }
end

return Als
