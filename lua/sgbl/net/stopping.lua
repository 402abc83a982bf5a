---Chooses how long `Net:fit` trains on a small table. The usual steps go over its rows hundreds of
---times, which a spiral needs, but which makes a net follow the noise of most tables.
local arrays = require("sgbl.array")
local kind_of = require("sgbl.model.class").kind_of
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local stopping = {}

local FEWEST_ROWS, MOST_ROWS, MOST_PARAMETERS = 30, 5000, 50000
local FOLDS, MOST_HALVINGS = 5, 5

---Fewer folds take their turn as the rows or the parameters, added up over the folds, pass these.
local ROWS_TO_HOLD_OUT, PARAMETERS_TO_TRAIN = 500, 20000

---@param net sgbl.Net
---@param given table the options of `fit`, checked
---@return boolean
function stopping.is_open(net, given)
  return kind_of(net).has_default_prior == true
    and not (given.iterations or given.epochs or given.init)
    and type(given.optimizer) == "string"
    and net.rows >= FEWEST_ROWS
    and net.rows <= MOST_ROWS
    and net.dimension <= MOST_PARAMETERS
end

---Trains on four fifths of the rows for the usual steps, half of them and so on, and compares the
---likelihood of the other rows. Each is a run of its own, since the rate falls to 0 over a run.
---@param net sgbl.Net
---@param options table settled
---@param train fun(part: sgbl.Net, iterations: integer): sgbl.FittedNet
---@return integer iterations
function stopping.choose(net, options, train)
  local fold_of = new_rng(seeds.child(options.seed, "folds")):permutation(net.rows) % FOLDS + 1
  local needed = math.ceil(ROWS_TO_HOLD_OUT * FOLDS / net.rows)
  local affordable = math.ceil(PARAMETERS_TO_TRAIN / net.dimension)
  local scores = arrays.zeros(math.min(FOLDS, needed, affordable), MOST_HALVINGS + 1)
  for fold = 1, scores.rows do
    local held = fold_of:eq(fold):find()
    local part = net:shard(1, { fold_of:ne(fold):find(), held }) --[[@as sgbl.Net]]
    for halvings = 0, MOST_HALVINGS do
      local x = train(part, options.iterations >> halvings).positions[1]
      scores[fold][halvings + 1] = net:log_likelihood(x, held)
    end
  end
  -- The median, since one held-out row in a gap between the others can spoil a whole fold's score.
  local gains = (scores - scores:max({ over = "columns" }):as_column()):median({ over = "rows" })
  return options.iterations >> (gains:argmax() - 1)
end

return stopping
