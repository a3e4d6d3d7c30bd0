// Arguments: a Pythia card and the HepMC3 file to write. Used only for samples whose files are kept.
#include "Pythia8/Pythia.h"
#include "Pythia8Plugins/CombineMatchingInput.h"
#include "Pythia8Plugins/HepMC3.h"

int main(int, char** arguments) {
  Pythia8::Pythia pythia;
  Pythia8::CombineMatchingInput matching;
  matching.setHook(pythia);
  if (!pythia.readFile(arguments[1]) || !pythia.init()) return 1;
  Pythia8::Pythia8ToHepMC output(arguments[2]);
  for (int left = pythia.mode("Main:numberOfEvents"); left > 0; --left) {
    if (pythia.next()) {
      output.writeNextEvent(pythia);
    } else if (pythia.info.atEndOfFile()) {
      std::cout << "reached end of Les Houches Event File\n";
      break;
    }
  }
  pythia.stat();
}
