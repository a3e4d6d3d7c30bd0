// Showers events and writes their truth objects to objects.bin, as rows of six doubles: a code, px, py, pz, E, m.
// A row of code 0 opens each event, and holds its alpha_QED and its weight.
// Arguments: a Pythia card, the jets' radius, the leptons' least pT and largest |eta|, and optionally a HepMC file.
#include <algorithm>
#include <fstream>
#include <memory>
#include <set>

#include "Pythia8/FJcore.h"
#include "Pythia8/Pythia.h"
#include "Pythia8Plugins/CombineMatchingInput.h"
#include "Pythia8Plugins/HepMC3.h"

using Pythia8::Event;
using Pythia8::Particle;
using fjcore::PseudoJet;
using Momenta = std::vector<PseudoJet>;

const double LARGEST_ETA = 6, DRESSING_RADIUS = 0.1, SOFTEST_JET = 15, GHOST = 1e-20;
const int B_JET = 5, OTHER_JET = 21, INVISIBLE = 12, B_HADRON = -1;

void write(std::ofstream& file, int code, const PseudoJet& p) {
  const double row[] = {double(code), p.px(), p.py(), p.pz(), p.e(), std::max(p.m(), 0.)};
  file.write(reinterpret_cast<const char*>(row), sizeof row);
}

PseudoJet momentum(const Particle& p, int index, double scale = 1) {
  PseudoJet result(scale * p.px(), scale * p.py(), scale * p.pz(), scale * p.e());
  result.set_user_index(index);
  return result;
}

bool is_prompt(const Event& event, int index) {
  for (int i = event[index].mother1(); i > 2; i = event[i].mother1())
    if (event[i].isHadron() && event[i].statusAbs() > 80) return false;
  return true;
}

bool has_bottom(const Particle& p) {
  return p.isHadron() && (p.idAbs() / 10 % 10 == 5 || p.idAbs() / 100 % 10 == 5 || p.idAbs() / 1000 % 10 == 5);
}

bool is_last_b_hadron(const Event& event, int index) {
  if (!has_bottom(event[index])) return false;
  const std::vector<int> daughters = event[index].daughterList();
  return std::none_of(daughters.begin(), daughters.end(), [&](int i) { return has_bottom(event[i]); });
}

// Writes the dressed leptons, and gives the particles that they hold.
std::set<int> dress_leptons(std::ofstream& file, const Event& event, const Momenta& prompt, double pt, double eta) {
  std::set<int> used;
  fjcore::ClusterSequence sequence(prompt, {fjcore::antikt_algorithm, DRESSING_RADIUS});
  for (const PseudoJet& cluster : sequence.inclusive_jets(pt)) {
    PseudoJet photons(0, 0, 0, 0), lepton(0, 0, 0, 0);
    std::vector<int> members;
    for (const PseudoJet& part : cluster.constituents()) {
      if (event[part.user_index()].id() == 22) {
        photons += part;
        members.push_back(part.user_index());
      } else if (part.pt() > lepton.pt()) {
        lepton = part;
      }
    }
    const PseudoJet dressed = lepton + photons;
    if (lepton.pt() <= cluster.pt() / 2 || dressed.pt() <= pt || std::abs(dressed.eta()) >= eta) continue;
    write(file, event[lepton.user_index()].id(), dressed);
    used.insert(members.begin(), members.end());
    used.insert(lepton.user_index());
  }
  return used;
}

void write_objects(std::ofstream& file, const Event& event, double radius, double lepton_pt, double lepton_eta) {
  Momenta prompt, inputs;
  for (int i = 3; i < event.size(); ++i) {
    const Particle& p = event[i];
    if (is_last_b_hadron(event, i)) inputs.push_back(momentum(p, B_HADRON, GHOST));
    if (!p.isFinal() || std::abs(p.eta()) >= LARGEST_ETA) continue;
    const bool dresses = p.idAbs() == 11 || p.idAbs() == 13 || p.id() == 22;
    const bool direct = (dresses || !p.isVisible()) && is_prompt(event, i);
    if (direct && !dresses) write(file, INVISIBLE, momentum(p, i));
    if (direct && dresses) prompt.push_back(momentum(p, i));
    if (!direct || (dresses && p.idAbs() != 13)) inputs.push_back(momentum(p, i));
  }
  const std::set<int> used = dress_leptons(file, event, prompt, lepton_pt, lepton_eta);
  const auto is_used = [&](const PseudoJet& p) { return used.count(p.user_index()) > 0; };
  inputs.erase(std::remove_if(inputs.begin(), inputs.end(), is_used), inputs.end());
  fjcore::ClusterSequence sequence(inputs, {fjcore::antikt_algorithm, radius});
  for (const PseudoJet& jet : sequence.inclusive_jets(SOFTEST_JET)) {
    const Momenta parts = jet.constituents();
    const auto is_ghost = [](const PseudoJet& p) { return p.user_index() == B_HADRON; };
    write(file, std::any_of(parts.begin(), parts.end(), is_ghost) ? B_JET : OTHER_JET, jet);
  }
}

int main(int count, char** arguments) {
  Pythia8::Pythia pythia;
  Pythia8::CombineMatchingInput matching;
  if (!pythia.readFile(arguments[1])) return 1;
  matching.setHook(pythia);
  if (!pythia.init()) return 1;
  const auto hepmc = count > 5 ? std::make_unique<Pythia8::Pythia8ToHepMC>(arguments[5]) : nullptr;
  std::ofstream file("objects.bin", std::ios::binary);
  for (int left = pythia.mode("Main:numberOfEvents"); left > 0; --left) {
    if (pythia.next()) {
      write(file, 0, PseudoJet(pythia.info.alphaEM(), pythia.info.weight(), 0, 0));
      write_objects(file, pythia.event, atof(arguments[2]), atof(arguments[3]), atof(arguments[4]));
      if (hepmc) hepmc->writeNextEvent(pythia);
    } else if (pythia.info.atEndOfFile()) {
      std::cout << "reached end of Les Houches Event File\n";
      break;
    }
  }
  pythia.stat();
  return !file.flush();
}
