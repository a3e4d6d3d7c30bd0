// Runs Pythia on a card, and hands its events on. Arguments: the card, then a file ending in .hepmc, one ending in
// .record, or both. pythia_record.py describes and reads the latter.
#include <fstream>
#include <memory>

#include "Pythia8/Pythia.h"
#include "Pythia8Plugins/CombineMatchingInput.h"
#include "Pythia8Plugins/HepMC3.h"

struct Row {
  int32_t pdg, status, mother;
  float values[5];
};

void write_record(std::ofstream& file, const Pythia8::Pythia& pythia) {
  std::vector<Row> rows{{0, 0, 0, {float(pythia.info.alphaEM()), float(pythia.info.weight())}}};
  std::vector<int32_t> row_of(pythia.event.size());  // A particle that is left out has its mother's.
  for (int i = 1; i < pythia.event.size(); ++i) {
    const Pythia8::Particle& p = pythia.event[i];
    const int32_t status = p.statusHepMC(), mother = row_of[i] = row_of[p.mother1()];
    if (status != 1 && status != 2) continue;
    row_of[i] = rows.size();
    rows.push_back({p.id(), status, mother, {float(p.px()), float(p.py()), float(p.pz()), float(p.e()), float(p.m())}});
  }
  file.write(reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row));
}

int main(int count, char** arguments) {
  Pythia8::Pythia pythia;
  Pythia8::CombineMatchingInput matching;
  if (!pythia.readFile(arguments[1])) return 1;
  matching.setHook(pythia);
  if (!pythia.init()) return 1;
  std::unique_ptr<Pythia8::Pythia8ToHepMC> hepmc;
  std::ofstream record;
  for (const std::string name : std::vector<std::string>(arguments + 2, arguments + count)) {
    if (name.find(".hepmc") != name.npos) hepmc = std::make_unique<Pythia8::Pythia8ToHepMC>(name);
    if (name.find(".record") != name.npos) record.open(name, std::ios::binary);
  }
  for (int left = pythia.mode("Main:numberOfEvents"); left > 0; --left) {
    if (pythia.next()) {
      if (hepmc) hepmc->writeNextEvent(pythia);
      if (record.is_open()) write_record(record, pythia);
    } else if (pythia.info.atEndOfFile()) {
      std::cout << "reached end of Les Houches Event File\n";
      break;
    }
  }
  pythia.stat();
  return record.is_open() && !record.flush();
}
