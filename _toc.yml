# Each entry is book/NAME.py.
format: jb-book
root: index
parts:
  - caption: I · Mars
    numbered: 1
    chapters:
      - file: tycho
      - file: ellipse
      - file: areas
      - file: newton
  - caption: II · The solar system
    numbered: 1
    chapters:
      - file: ephemeris
      - file: network
      - file: law
      - file: masses
  - caption: III · Beyond the papers
    numbered: 1
    chapters:
      - file: shortcut
      - file: residuals
      - file: neptune
      - file: controls
  - caption: IV · Through the telescope
    numbered: 1
    chapters:
      - file: uranus
      - file: black-hole
      - file: your-data
  - caption: Appendices
    chapters:
      - file: ledger
      - file: departures
      - file: data
      - file: api
      - file: references
