local example_data = require("support.example_data")
local program = require("support.program")

-- Runs before the script, so that its results do not depend on which worker is quicker.
local FIX_SCHEDULE = [[
  for _, name in ipairs({ "snep", "downpour" }) do
    local driver = sgbl.distributed[name]
    sgbl.distributed[name] = function(model, options)
      options.schedule = "cyclic"
      return driver(model, options)
    end
  end]]

describe("the talk's scripts for the posterior server", function()
  local function run(folder, name, flags)
    local script = program.quote(program.absolute("scripts/" .. name .. ".lua"))
    local command = ("$SGBL -e %s %s --out . %s"):format(program.quote(FIX_SCHEDULE), script, flags)
    return program.shell(command, { folder = folder })
  end

  local function results(folder, name, flags)
    local outcome = run(folder, name, flags)
    assert.equal(0, outcome.status, outcome.stderr)
    assert.equal("\137PNG", program.read_file(("%s/%s.png"):format(folder, name)):sub(1, 4))
    return sgbl.load(("%s/%s.csv"):format(folder, name))
  end

  it("talk_mnist trains by every method, and reads its finished runs again", function()
    local folder <close> = program.scratch_folder()
    example_data(folder.path)
    local flags = "--data mnist --paper --hidden 8 --shards 2 --iterations 60 --points 2"
    flags = flags .. " --sync-every 5,20 --step-size 0.01 --learning-rate 0.2"
    local rows = results(folder.path, "talk_mnist", flags)
    assert.equal(6, #rows:levels("run"))
    assert.is_true(rows[rows:column("steps"):eq(120)]:column("log_loss"):max() < 2)
    assert.same(rows:totable(), results(folder.path, "talk_mnist", flags):totable())
  end)

  it("talk_cifar reads all the training files, and says when there are none", function()
    local folder <close> = program.scratch_folder()
    assert.matches("has no file data_batch", run(folder.path, "talk_cifar", "--data .").stderr)
    local y = sgbl.range(6) % 2
    local images = { X = sgbl.ones(6, 3072):emul(y:as_column() * 200), y = y }
    for _, name in ipairs({ "data_batch_1", "data_batch_2", "test_batch" }) do
      sgbl.save(("%s/%s.bin"):format(folder.path, name), images)
    end
    program.write_file(folder.path .. "/data_batch_1.bin.bak", "damaged")
    local flags = "--data . --filters 2 --shards 2 --iterations 20 --points 1 --validation 8"
    assert.equal(3, results(folder.path, "talk_cifar", flags).rows)
  end)
end)
