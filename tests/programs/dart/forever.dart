@pragma('vm:never-inline')
int step(int x) {
  for (var i = 0; i < 1000000; i++) x = (x * 31 ^ i) & 0xffffff;
  return x;
}

void main() {
  var x = step(1);
  print('ready');
  while (x >= 0) x = step(x);
}
