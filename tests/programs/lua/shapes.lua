-- Each way in which Lua and C frames can meet, for a fifth of a second.
local function spin(turns)
  local x = 0
  for i = 1, turns do x = (x + i) ~ 5 end
  return x
end

local function by_value(a, b) return a < b end
local function sorting()
  local list = {}
  for i = 1, 2000 do list[i] = (i * 7919) % 2003 end
  table.sort(list, by_value)
end

local function thrower() spin(2000) error("thrown") end
local function after_error() spin(2000) end
local function failing()
  pcall(thrower)
  after_error()
end

local function after_yield() spin(5000) end
local function yielder()
  while true do
    coroutine.yield()
    after_yield()
  end
end
local function inner_body() pcall(yielder) end
local inner = coroutine.wrap(inner_body)
local function outer_body()
  while true do
    inner()
    coroutine.yield()
  end
end
local outer = coroutine.create(outer_body)
local function nesting() coroutine.resume(outer) end

local function index() spin(5000) end
local proxy = setmetatable({}, {__index = index})
local function indexing() return proxy.field end

local function littering()
  for _ = 1, 1000 do local _ = {{}, {}} end
end

local function loading(round)
  load("local spin = ... local function made_" .. round % 2 .. "() spin(5000) end made_" .. round % 2 .. "()")(spin)
  if round % 16 == 0 then collectgarbage() end
end

local function two_lines()
  local x = 0
  for i = 1, 30000 do x = (x + i) ~ 5 end -- three quarters
  for i = 1, 10000 do x = (x + i) ~ 5 end -- one quarter
end

for _, shape in ipairs {sorting, failing, nesting, indexing, littering, loading, two_lines, two_lines} do
  local round, deadline = 0, os.clock() + 0.2
  while os.clock() < deadline do
    round = round + 1
    shape(round)
  end
end
