// Two loops in one function take 75% and 25% of its time.
// With an argument, it then asks the VM's service for its own report, and prints that.
import 'dart:convert';
import 'dart:developer';
import 'dart:io';
import 'dart:isolate';

@pragma('vm:never-inline')
int twoLoops(int x) {
  for (var i = 0; i < 3000000; i++) x = (x * 6364136223846793005) ^ i; // the first loop
  for (var i = 0; i < 1000000; i++) x = (x * 6364136223846793005) ^ i; // the second loop
  return x;
}

Future<void> printOwnReport() async {
  final server = (await Service.getInfo()).serverUri!;
  final query = {'isolateId': Service.getIsolateId(Isolate.current)!, 'reports': '[_Profile]'};
  final client = HttpClient();
  final request = await client.getUrl(server.resolve('getSourceReport').replace(queryParameters: query));
  print(await (await request.close()).transform(utf8.decoder).join());
  client.close();
}

Future<void> main(List<String> arguments) async {
  var x = 1;
  for (var round = 0; round < 500; round++) x = twoLoops(x);
  if (arguments.isNotEmpty) await printOwnReport();
}
