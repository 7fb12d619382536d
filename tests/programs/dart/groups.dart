// Runs look-alike programs one after another, each in an isolate group of its own, as `dart test`
// runs its suites. Each tends to get the memory of the one before.
import 'dart:io';
import 'dart:isolate';

Future<void> main() async {
  for (var index = 0; index < 4; index++) {
    final source = File('suite$index.dart').absolute;
    source.writeAsStringSync('''
      @pragma('vm:never-inline')
      int work$index(int x) {
        for (var i = 0; i < 100000000; i++) x = (x * 31 ^ i) & 0xffffff;
        return x;
      }
      void main() => work$index(1);
    ''');
    final ended = ReceivePort();
    await Isolate.spawnUri(source.uri, [], null, onExit: ended.sendPort);
    await ended.first;
  }
}
