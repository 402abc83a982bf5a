---`Dbm:fit`: the fit of the machine's RBM, on rows that mean field completes.
local check = require("sgbl.check")
local checkpoint = require("sgbl.loop.checkpoint")
local columns = require("sgbl.rbm.columns")
local fit_rbm = require("sgbl.rbm.fit")
local join = require("sgbl.base.join")
local model = require("sgbl.dbm.model")
local new_depth = require("sgbl.dbm.depth")
local rbm_class = require("sgbl.rbm.class")
local rbm_model = require("sgbl.rbm.model")
local recipe = require("sgbl.rbm.recipe")
local strict = require("sgbl.base.strict")
local summarize = require("sgbl.rbm.fit_summary")

---@class sgbl.DbmFitOptions
---@field iterations? integer joint updates, counting those that a checkpoint holds (default 5000)
---@field epochs? integer passes over the rows, instead of `iterations`
---@field pretraining? integer updates of a fresh first layer as an RBM (default: as many, to 5000)
---@field batch_size? integer (default: twice the odd layers' units, from 50 to 1000)
---@field optimizer? sgbl.OptimizerSpec such as `{ "sgd", learning_rate = 0.1 }` (default "ssd")
---@field learning_rate? number of the optimizer (default: by the optimizer)
---@field method? "pcd"|"cd"|"tempering"|"trajectory"|"exact" (default: "pcd" while it mixes)
---@field gibbs_steps? integer sweeps an update (default: by the method, the size and the mixing)
---@field chains? integer persistent chains (default: `batch_size`; for "trajectory", 200 at least)
---@field temperatures? integer for "tempering" (default 10)
---@field centered? boolean follow the centered gradient (default true)
---@field weight_decay? number L2 penalty on the weights (default: chosen, if `l1` is not given)
---@field l1? number L1 penalty on the first layer (default: chosen, if `weight_decay` is not given)
---@field row_weights? sgbl.Array|number[] rows are drawn in proportion to these (default: equal)
---@field validation? sgbl.Array|number[][] rows to score at each evaluation (default: none)
---@field validation_weights? sgbl.Array|number[] for the mean of their scores (default: equal)
---@field evaluate_every? integer|false updates between scores (default: about a tenth of the run)
---@field patience? integer keep the best model once this many scores are worse (default: never)
---@field snapshots? integer|integer[] copy the DBM this often, or at these updates (default: none)
---@field on_step? fun(iteration: integer, dbm: sgbl.Dbm): boolean? false stops (default: none)
---@field checkpoint? string a file to resume from and to write (default: none)
---@field checkpoint_every? integer updates between checkpoints (default: one a minute)
---@field seed? sgbl.Seed (default: the checkpoint's, or drawn and logged)

---How the fit of a deep Boltzmann machine went.
---@class sgbl.DbmFit
---@field iterations integer joint updates done in all
---@field seconds number
---@field stopped boolean whether `on_step` or `patience` ended the run
---@field best_iteration? integer with `patience`, the update whose weights the DBM now has
---@field history sgbl.RbmEvaluation[] whose likelihoods are lower bounds
---@field snapshots { iteration: integer, dbm: sgbl.Dbm }[]
---@field method "pcd"|"cd"|"tempering"|"trajectory"|"exact" the negative phase at the end
---@field penalty sgbl.RbmPenalty on the weights, as given or chosen
---@field swap_rates? sgbl.Array for "tempering", and the latest one for "trajectory"
---@field seed sgbl.Seed
---@field warnings string[]
local DbmFit = strict.guard({ __name = "sgbl.DbmFit", __kind = "table" })

---@return string
function DbmFit:__tostring()
  return summarize(self, "lower bound")
end

local RULES = { pretraining = { check.size } }
for name in
  ([[iterations epochs batch_size optimizer learning_rate method gibbs_steps chains
  temperatures centered weight_decay l1 row_weights validation validation_weights evaluate_every
  patience snapshots on_step checkpoint checkpoint_every seed]]):gmatch("%S+")
do
  RULES[name] = { recipe.rules[name][1] }
end

---@param caller string
---@param own sgbl.DbmModel
---@param given_data any
---@param options any
---@param shown { dbm: sgbl.Dbm, wrap: fun(own: sgbl.DbmModel): sgbl.Dbm }
---@return sgbl.DbmFit
return function(caller, own, given_data, options, shown)
  local given = check.options(caller, options, RULES)
  given_data = columns.to_array(caller, "data", given_data)
  local named = columns.as_if_adopted(own.columns, given_data)
  local data = model.rows(caller, "data", named, given_data)
  if data.rows == 0 then
    check.fail(caller, "the data have no rows")
  end
  local depth = new_depth(caller, own, data, given)

  local joint = join(given)
  joint.pretraining = nil
  joint.validation = given.validation
    and model.pad(own, model.rows(caller, 'option "validation"', named, given.validation))
  function joint.on_step(iteration)
    columns.adopt(own.columns, given_data) -- now that nothing has been refused
    return given.on_step and given.on_step(iteration, shown.dbm)
  end
  local earlier = not given.seed
    and given.checkpoint
    and not checkpoint.read(caller, given.checkpoint)
    and checkpoint.read(caller, depth.first_checkpoint)
  joint.seed = earlier and earlier.seed or given.seed

  local fit = fit_rbm(caller, rbm_class.wrap(own.flat), model.pad(own, data), joint, nil, depth)
  columns.adopt(own.columns, given_data)
  depth:keep_the_better(fit, joint.validation)
  if depth.first_checkpoint then
    os.remove(depth.first_checkpoint)
  end
  local snapshots = {}
  for index, snapshot in ipairs(fit.snapshots) do
    local dbm = shown.wrap(join(own, { flat = rbm_model.of(caller, snapshot.rbm) })):copy()
    snapshots[index] = { iteration = snapshot.iteration, dbm = dbm }
  end
  fit.snapshots = snapshots
  return setmetatable(fit, DbmFit) --[[@as sgbl.DbmFit]]
end
