package runstore

import "testing"

func TestSamplesOfAWeekStayFewAndEven(t *testing.T) {
	t.Parallel()
	const week = 7 * 24 * 3600
	samples := Samples{All: []Sample{{}}}
	for second := int64(1); second <= week; second++ {
		samples.add(Sample{Ms: second * 1000, Done: min(second, week-7)})
		if samples.add(Sample{Ms: second*1000 + 500}) {
			t.Fatal("a sample was taken half a second after another")
		}
	}
	all := samples.All
	if len(all) != MaxSamples || all[0] != (Sample{}) || all[MaxSamples-denseSamples].Ms != (week-denseSamples+1)*1000 || samples.MovedMs != (week-7)*1000 {
		t.Fatalf("moved at %d, with %d samples: %v", samples.MovedMs, len(all), all)
	}
	for i := 1; i < len(all); i++ {
		if gap := all[i].Ms - all[i-1].Ms; gap > week*1000/50 {
			t.Errorf("%d ms lie between samples %d and %d", gap, i-1, i)
		}
	}
}
