format: jb-book
root: book/welcome
parts:
  - caption: Start
    chapters:
      - file: notebooks/01_tour
  - caption: Foundations
    chapters:
      - file: notebooks/02_tfidf
      - file: notebooks/03_simplex
  - caption: Adversarial topics
    chapters:
      - file: notebooks/08_bat
      - file: notebooks/09_gaussian_bat
      - file: notebooks/11_beyond_the_paper
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/paper_to_code
      - file: book/deviations
      - file: book/results
      - file: book/speed
      - file: book/guide
      - file: book/api
