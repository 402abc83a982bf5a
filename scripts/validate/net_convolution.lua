-- Trains a small AlexNet-style net on Fashion-MNIST by Adam, and checks its test accuracy.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local nets = require("image_nets")

local parser = require("argparse")("sgbl scripts/validate/net_convolution.lua")
parser:option("--epochs", "Passes over the rows.", "2"):convert(tonumber)
parser:option("--seed", "Of the start and the batches.", "1"):convert(tonumber)
parser:option("--checkpoint", "A file to resume from and to write.")
local options = parser:parse()

---Above any linear classifier, which the set's authors put at about 0.84.
local TARGET = 0.87

local data = sgbl.datasets.fashion_mnist()
local net = nets.convnet({ X = data.train, y = data.train_labels + 1 }, 1)
local fitted = net:fit({
  iterations = options.epochs * (net.rows // 100),
  seed = options.seed,
  checkpoint = options.checkpoint,
})
local score = fitted:score(data.test, data.test_labels + 1)
print(fitted)
print(score)
print(score.accuracy >= TARGET and "passed" or "FAILED")
os.exit(score.accuracy >= TARGET)
