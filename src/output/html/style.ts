/** Each colour has a light and a dark value. Lines also differ by their dashes, for print and for colour blindness. */
export const STYLE = `
:root{color-scheme:light dark;--page:#fff;--text:#1c2128;--faint:#59636e;--rule:#d8dee4;--panel:#f4f6f8;
--critical:#c21f2e;--warning:#935f00;--ok:#1a7336;--unknown:#7d3fc9;--line0:#0a62c9;--line1:#b85400;--line2:#0b7a6b}
@media screen and (prefers-color-scheme:dark){:root{--page:#14171c;--text:#e2e6eb;--faint:#9aa4b0;--rule:#333a44;
--panel:#1e232b;--critical:#ff7b72;--warning:#e3b341;--ok:#56d364;--unknown:#c9a2ff;--line0:#6cb6ff;--line1:#ffa657;
--line2:#4fd1ba}}
*{box-sizing:border-box}
body{max-width:64rem;margin:0 auto;padding:1.5rem 1rem 3rem;background:var(--page);color:var(--text);
font:1rem/1.5 system-ui,sans-serif;overflow-wrap:anywhere}
h1{font-size:1.5rem;margin:0}
h2{font-size:1.15rem;margin:2rem 0 .75rem;padding-top:1rem;border-top:1px solid var(--rule)}
h1,h2{break-after:avoid}
p{margin:.4rem 0}
.lead{font-size:1.2rem;font-weight:600}
.faint,dt,th{color:var(--faint)}
h2 .faint{font-weight:400}
.status{padding:0 .4em;border:2px solid;border-radius:.25em;white-space:nowrap}
.critical,.onset{color:var(--critical)}.warning,.alarm{color:var(--warning)}
.ok,.end{color:var(--ok)}.unknown,.change{color:var(--unknown)}
dl{display:grid;grid-template-columns:7rem minmax(0,1fr);gap:.5rem 1rem;margin:0}
dd,dd p{margin:0}
ol,ul{margin:0;padding-left:1.4rem}
table{border-collapse:collapse;width:100%}
th,td{padding:.3rem 1rem .3rem 0;border-bottom:1px solid var(--rule);text-align:left;vertical-align:top}
time{white-space:nowrap;font-variant-numeric:tabular-nums}
pre{margin:.25rem 0 .6rem;padding:.5rem .75rem;border-radius:.25rem;background:var(--panel);font-size:.85rem;
white-space:pre-wrap}
.numbers{grid-template-columns:repeat(4,1fr);margin:1.25rem 0}
.numbers dd{font-size:1.25rem;font-weight:600}
.plots{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,20rem),1fr));gap:1rem 2rem;margin:1.25rem 0}
@media (min-width:44rem){.plots{grid-template-columns:1fr 1fr}}
figure{margin:0}
figure,pre,tr,li{break-inside:avoid}
figcaption{display:flex;flex-wrap:wrap;gap:0 .9rem;font-size:.85rem}
figcaption svg{margin-right:.3rem;vertical-align:middle}
.plot{display:block;width:calc(100% - 4.75rem);margin:1.4rem 1rem 1.5rem 3.75rem;font-size:.75rem}
svg{overflow:visible}
svg text{fill:var(--faint)}
.grid{stroke:var(--rule)}
.series{fill:none;stroke-width:1.75;stroke-linejoin:round;stroke-linecap:round;vector-effect:non-scaling-stroke}
.line0{stroke:var(--line0)}.line1{stroke:var(--line1);stroke-dasharray:5 4}.line2{stroke:var(--line2);stroke-dasharray:1 3}
.mark{stroke:currentColor;stroke-width:1.25}
.mark.change,.mark.alarm{stroke-dasharray:4 3}
svg .tag{fill:var(--text);font-weight:600}
.marks{font-size:.9rem}
@media (max-width:34rem){dl{grid-template-columns:minmax(0,1fr);gap:0}dl>dd{margin-bottom:.6rem}
.numbers{grid-template-columns:1fr 1fr;gap:.4rem}.time:nth-of-type(even){display:none}}
@media print{:root{color-scheme:light;font-size:10pt}body{max-width:none;padding:0}.plots{grid-template-columns:1fr 1fr}
pre{border:1px solid var(--rule)}}
`;
