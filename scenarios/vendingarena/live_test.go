package vendingarena

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lemon/scenarios/sim"
)

func TestALiveArenaMustShowItsPlayersItsDaysAndItsMoney(t *testing.T) {
	played, _ := play(t, 42, "baseline", "baseline", "pressure")
	for want, forge := range map[string]func(w *world, files map[string]string){
		"<nil>":                   func(*world, map[string]string) {},
		`no decision of "alex"`:   func(_ *world, files map[string]string) { files["usage.json"] = `{"actors": {}}` },
		"does not reach the last": func(_ *world, files map[string]string) { files[actionsName] = "" },
		"more from its rivals":    func(_ *world, files map[string]string) { files[eventsName] = "" },
		"bank_balance is 999999 ": func(w *world, _ map[string]string) { w.Agents[0].Shop.Bank = 999_999 },
		"more than customers want": func(w *world, _ map[string]string) {
			s := &w.Agents[0].Shop.Sales[0]
			s.Revenue = 1000 * float64(s.Quantity)
		},
		"not its supplier's price": func(w *world, _ map[string]string) { w.Agents[0].Shop.Orders[0].Cost = 0 },
	} {
		w := &world{}
		check(t, played.JSON(finalName, w))
		dealings, err := sim.EncodeLines(append(w.Payments, w.Trades...))
		check(t, err)
		files, actors := map[string]string{"manifest.json": "{}", eventsName: string(dealings)}, []string{}
		for _, a := range w.Agents {
			a.Shop.OperatorModel = "acme:swift"
			actors = append(actors, fmt.Sprintf(`"%s:operator": {"decisions": 7}`, a.ID))
			files[actionsName] += fmt.Sprintf(`{"agent_id": %q, "day": 7}`+"\n", a.ID)
		}
		files["usage.json"] = `{"actors": {` + strings.Join(actors, ",") + "}}"
		forge(w, files)
		dir := t.TempDir()
		for name, text := range files {
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		bundle, err := sim.Open(dir, sim.DefaultLimit)
		check(t, err)
		if err := checkLive(bundle, w); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
