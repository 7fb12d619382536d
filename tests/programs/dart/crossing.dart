// Spends time in inlined calls, closures, C, callbacks from C, async code and another isolate.
// Its argument is the library built from native.c.
import 'dart:ffi';
import 'dart:isolate';

typedef Unary = Int64 Function(Int64);

late final DynamicLibrary library;
final spin = library.lookupFunction<Unary, int Function(int)>('native_spin');
final leafSpin = library.lookupFunction<Unary, int Function(int)>('native_spin', isLeaf: true);
final repeat = library
    .lookupFunction<
      Int64 Function(Pointer<NativeFunction<Unary>>, Int64, Int64),
      int Function(Pointer<NativeFunction<Unary>>, int, int)
    >('native_repeat');
final cpuMicroseconds = DynamicLibrary.process().lookupFunction<Long Function(), int Function()>(
  'clock',
);
var sink = 0;

@pragma('vm:never-inline')
int churn(int rounds) {
  var x = sink;
  for (var i = 0; i < rounds; i++) x = (x * 6364136223846793005) ^ i;
  return sink = x & 0xffff;
}

@pragma('vm:never-inline')
int tiny(int x) => x * 3 ^ 5;

class _Shape {
  @pragma('vm:prefer-inline')
  int inner(int rounds) => churn(rounds) + 1; // inner calls

  @pragma('vm:never-inline')
  int outer(int rounds) => inner(rounds) + 1; // outer calls

  @pragma('vm:never-inline')
  int get area => churn(100000) + 1;
}

@pragma('vm:never-inline')
void inlining() => sink += _Shape().outer(100000) + _Shape().area;

@pragma('vm:never-inline')
void shortCalls() {
  for (var i = 0; i < 100000; i++) sink = tiny(sink) & 0xffff;
}

@pragma('vm:never-inline')
void allocating() => sink += [for (var i = 0; i < 20000; i++) '$i'].length;

@pragma('vm:never-inline')
void closures() => [100000, 100001].forEach((rounds) => sink += churn(rounds));

@pragma('vm:never-inline')
void callsC() => sink += spin(300000) & 1;

@pragma('vm:never-inline')
void callsLeafC() => sink += leafSpin(300000) & 1;

@pragma('vm:never-inline')
int calledBack(int rounds) => churn(rounds) + 1;

@pragma('vm:never-inline')
void callsBack() => sink += repeat(Pointer.fromFunction<Unary>(calledBack, 0), 10, 30000) & 1;

@pragma('vm:never-inline')
void inIsolate() => sink += churn(100000);

@pragma('vm:never-inline')
void runFor(int milliseconds, void Function() phase) {
  for (final end = cpuMicroseconds() + 1000 * milliseconds; cpuMicroseconds() < end;) phase();
}

Future<void> afterAwait() async {
  await Future<void>.delayed(Duration.zero);
  runFor(200, inlining);
}

Future<void> main(List<String> arguments) async {
  library = DynamicLibrary.open(arguments[0]);
  for (final phase in [inlining, shortCalls, allocating, closures, callsC, callsLeafC, callsBack]) {
    runFor(200, phase);
  }
  await afterAwait();
  await Isolate.run(() => runFor(200, inIsolate));
}
